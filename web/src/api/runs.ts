// The routes that start and follow collections. They exist only with --enable-server-profiling.
import type { Topic } from "./types";

export interface Knob extends Topic {
  /** A unit such as "MS", or the possible values with "|" between them. */
  value: string;
}

/** GET api/runs/choices */
export interface Choices {
  analyses: Topic[];
  knobs: Knob[];
}

/** GET api/runs/processes: the user's own, those with the most CPU time first. */
export interface ProcessList {
  processes: { pid: number; command: string; cpu_s: number }[];
  more: number;
}

/** The body of POST api/runs/preview and api/runs/start. It has a `program` or a `pid`. */
export interface RunRequest {
  analysis: string;
  /** Each NAME=VALUE. */
  knobs?: string[];
  program?: string;
  arguments?: string[];
  working_directory?: string;
  in_program_directory?: boolean;
  /** Each NAME=VALUE. */
  environment?: string[];
  pid?: number;
  /** A script for sh, whose "$@" is Sonde's command. */
  wrapper?: string;
  start_paused?: boolean;
  /** As for --duration. */
  duration?: string;
}

export interface Preview {
  command: string;
}

/** What start, pause, resume and stop answer. The last three take `{id}`. */
export interface Run {
  id: number;
  /** "running" is a wrapper script whose collector is out of reach, or has ended. */
  state: "starting" | "recording" | "paused" | "running" | "finishing" | "done" | "failed";
  result: string;
  command: string;
  elapsed_s: number;
  stopped: boolean;
  exit_status: number | null;
  /** Why it failed, which means that it left no result. */
  error: string | null;
}

/** GET api/runs, newest first. */
export interface RunList {
  runs: Run[];
}

/** GET api/runs/state?id=N&offset=K. `from` is past the offset if older output was dropped. */
export interface RunProgress extends Run {
  output: { text: string; from: number; next: number };
}
