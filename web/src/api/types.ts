// What the server's routes answer. docs/api.md describes them. Times are seconds, and text has been
// made printable.
import type { Unit } from "../format";
import type { Survey } from "./loops";
import type { Job, MpiSummary } from "./mpi";
import type { Footprint, Performance } from "./performance";
import type { Roofline } from "./roofline";

/** Every failure, with an HTTP status of 400 or more. */
export interface Failure {
  error: string;
}

/** GET api/session, which needs no session. Without one, it has only `step`. */
export interface Session {
  /** What the visitor must give next: the printed token, a new passphrase, or the passphrase. */
  step: "token" | "new-passphrase" | "passphrase" | "done";
  host?: string;
  version?: string;
  data_directory?: string;
  profiling_enabled?: boolean;
  /** With `serve --open`: the result to show first. */
  open?: string | null;
}

/** GET api/results, newest first. */
export interface ResultList {
  results: ResultEntry[];
  /** How many more there are than the limit. */
  more: number;
}

export interface ResultEntry {
  /** Its path below the data directory, which other routes take as `result`. */
  name: string;
  state: "ready" | "collecting" | "unfinalized" | "unreadable";
  error?: string;
  analysis?: string;
  command?: string;
  host?: string;
  start_unix_s?: number;
  elapsed_s?: number;
  cpu_s?: number;
  size_bytes: number;
}

// The routes below take `result`, and the command line's `filter` (repeated), `time-filter` and
// `inline-mode`.

export interface Topic {
  name: string;
  description: string;
}

/** GET api/catalog: what this result can show. */
export interface Catalog {
  elapsed_s: number;
  /** Those that have something to say of this result. */
  reports: (Topic & { takes_group_by: boolean; takes_sort: boolean; compares: boolean })[];
  keys: Topic[];
  /** The first is "cpu". The description is a title, such as "Wait Time". */
  measures: (Topic & { unit: Unit; leads: boolean })[];
  /** Where the program ran. */
  directory: string;
  mpi?: Job;
  /** The top-down tree has loops unless `loop-mode` says otherwise. */
  loop_frames: boolean;
}

/** GET api/summary is `sonde report summary --format json`. It has more keys than these. */
export interface Summary {
  result: string;
  analysis: string;
  command: string;
  host: string;
  cpu_model: string;
  sampler: string;
  exit_status: number | null;
  /** In an import, what its file does not tell is null. */
  imported?: { format: string; files: string; event: string };
  elapsed_s: number | null;
  cpu_s: number;
  user_s: number | null;
  system_s: number | null;
  paused_s: number | null;
  selected_s: number;
  interval_s: number | null;
  samples: number | null;
  threads: number | null;
  processes: number | null;
  ranks: number;
  cpus: number | null;
  quality: {
    attributed_cpu_fraction: number | null;
    complete_stack_fraction: number | null;
    lost_samples: number | null;
    ended_cleanly: boolean;
    warnings: string[];
  };
  hotspots: { function: string; module: string; cpu_s: number }[];
  notes: string[];
  advice: { finding: string; evidence: string; next: string }[];
  calls?: number;
  call_counting_s?: number | null;
  mpi?: MpiSummary;
  survey?: Survey;
  snapshot?: Performance;
  /** From here to `blocked`, only in a result with waits. */
  wait_s?: number;
  wait_count?: number;
  contention_s?: number;
  idle_wait_s?: number;
  spin_s?: number;
  waits?: (Wait & { count: number; holder: string })[];
  blocked?: (Wait & { thread: string; tid: number; deadlock: number | null; holds: string[] })[];
  concurrency?: Concurrency;
  openmp?: OpenMpCosts & { serial_s: number; regions: (OpenMpCosts & { region: string })[] };
}

export interface Wait {
  sync_object: string;
  kind: string;
  role: string;
  function: string;
  wait_s: number;
}

export interface Concurrency {
  estimated: boolean;
  average: number;
  utilization: number;
  serial_s: number;
  oversubscribed_s: number;
  preempted_s: number;
  /** Elapsed time, by the number of threads at work. */
  histogram_s: number[];
}

export interface OpenMpCosts {
  instances: number;
  elapsed_s: number;
  imbalance_s: number;
  lock_wait_s: number;
  potential_gain_s: number;
}

export interface Column {
  title: string;
  type:
    | "text"
    | "function"
    | "code"
    | "path"
    | "integer"
    | "address"
    | "time"
    | "amount"
    | "duration"
    | "real";
  /** For programs: a narrow view leaves it out. */
  detail: boolean;
  /** A narrow view may leave it out. */
  optional: boolean;
  bar: boolean;
  tree: boolean;

  /** What is 100% of a `time` column. */
  whole_s?: number;
  /** And of an `amount`, which counts bytes or events. */
  whole?: number;
  in_bytes?: boolean;
}

export type Cell = string | number | null;

export interface Row {
  cells: Cell[];
  depth: number;
  stressed: boolean;
  /** In a row about one function: its id, and the `source-object` that means just it. */
  function?: number;
  source_object?: string | null;
  /** In `source` and `assembly`: equal for a line of the function and for its instructions. */
  place?: string;
}

/**
 * GET api/report?report=NAME, with `group-by`, `sort-desc`, `sort-asc`, `source-object`, `offset`
 * and `limit` (default 200). The rows and columns are those of the CSV.
 */
export interface Table {
  columns: Column[];
  rows: Row[];
  notes: string[];
  /** There are further rows, past the limit or past the size of a response. */
  has_more: boolean;
  /** The one function that the report is about. */
  function?: { id: number; name: string; module: string; source_object: string | null };
  /** With `function`: the row with the most time, counted from the first of all pages. */
  hottest_row?: number;
}

export interface TreeNode {
  /** A function. The ids from a root to a node, joined by commas, are its `path`. */
  id: number;
  name: string;
  module: string;
  /** A value of `source-object` that means just this function; null if it has no code or source. */
  source_object: string | null;
  /** In a node that is a loop: its ID, or 0 if it has no CPU time. */
  loop?: number;
  /** By measure, in the catalog's order and units. */
  self_s: number[];
  total_s: number[];
  has_children: boolean;
  /** Present where the answer goes further down than one level. */
  children?: TreeNode[];
  /** How many of its children were left out. */
  more?: number;
}

/**
 * GET api/tree?direction=top-down|bottom-up: the children of `path`, or without one the roots.
 * `sort` is self or total, `measure` says of what, and `offset` and `limit` (default 200) page.
 * `search` keeps the roots whose names hold that text. With `expand=hot`, the hottest chain below
 * comes too. Figures are those of the reports top-down and callstacks.
 */
export interface Tree {
  /** By measure. */
  whole_s: number[];
  nodes: TreeNode[];
  more: number;
}

/** GET api/calls?function=ID, by default the hottest: the figures of the report gprof-cc. */
export interface Calls {
  whole_s: number[];
  function: TreeNode | null;
  callers: TreeNode[];
  callees: TreeNode[];
  /** How many did not fit the size of a response. */
  more_callers?: number;
  more_callees?: number;
}

/**
 * GET api/flame, with `path`, `measure` and `search`: the top-down tree at and below `path`, without
 * frames narrower than about 1/3000 of it. Arrays run in parallel, in depth-first order, with
 * siblings sorted by name. Frame 0 is the last of `path`, or stands for everything.
 */
export interface Flame {
  /** Of all the amounts here; seconds if absent. */
  unit?: Unit;
  whole_s: number;
  /** Of `path`, from the root: indexes into `functions`. */
  ancestors: number[];
  functions: { id: number; name: string; module: string; source_object: string | null }[];
  /** Indexes into `functions`; -1 for everything. */
  function: number[];
  depth: number[];
  total_s: number[];
  self_s: number[];
  /** The time at or below `path` that has a function matching `search` on its stack. */
  matched_s: number;
  /** From api/compare-flame: each frame's total in result 1, and whether noise explains the rest. */
  baseline_s?: number[];
  within_noise?: boolean[];
}

/** Spans of one kind in one track, in parallel arrays. Those narrower than a bin are merged. */
export interface Spans {
  begin_s: number[];
  end_s: number[];
  /** Indexes into the timeline's `labels`. */
  label: number[];
  /** How many were merged into it. */
  count: number[];
  /** Of nesting, from 0. */
  level: number[];
}

export interface Track {
  /** A `filter` that selects just this thread. */
  filter: string;
  name: string;
  tid: number;
  after_exec?: boolean;
  process: string;
  rank?: number;
  begin_s: number;
  end_s: number;
  /** A character for each bin: its code less 40 is the share of the bin, from 0 to 50. */
  cpu: string;
  /** Likewise; absent in a result without thread states. */
  states?: { running: string; spinning: string; preempted: string; waiting: string };
  waits?: Spans;
  tasks?: Spans;
  frames?: Spans;
  regions?: Spans;
}

/**
 * GET api/timeline?from=S&to=S&bins=N&offset=K&limit=M (at most 2,000 bins and 64 tracks). It takes
 * no time filter, and filters on threads or processes hide no track.
 */
export interface Timeline {
  from_s: number;
  to_s: number;
  track_count: number;
  /** As in the summary. A thread has another track after each exec. */
  thread_count: number;
  /** Present if tasks were left out that are nested deeper than this. */
  cut_at_level?: number;
  /** For each bin, the CPUs that all threads kept busy. */
  busy_cpus: number[];
  cpus: number;
  tracks: Track[];
  labels: string[];
  marks: { time_s: number; label: string }[];
  pauses: { begin_s: number; end_s: number }[];
}

/** What `sonde report --format html` puts into its page, as `<script id="data">`. */
export interface Snapshot {
  summary: Summary;
  catalog: Catalog;
  flame: Flame;
  footprint: Footprint;
  roofline?: Roofline;
  /** The first is the one that was asked for, or hotspots. */
  tables: { report: string; group_by: string | null; table: Table }[];
  /** A report other than the summary was asked for. */
  asked: boolean;
  /** The options that chose a part of the run, such as "--filter thread=main". */
  selection: string[];
}

/** Likewise for two results, whose directories are `compared`. The first table is the summary. */
export interface ComparisonSnapshot extends Omit<Snapshot, "summary" | "catalog" | "footprint"> {
  compared: [string, string];
}
