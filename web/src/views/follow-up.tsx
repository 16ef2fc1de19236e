// Starts the collection that a finding asks for: exactly the command that stands beside the button.
import type { RunRequest } from "../api/runs";
import { asSentence } from "../format";
import { useStart } from "./configure/live-run";
import { splitWords } from "./configure/shell-words";

/** Null for a command that a request cannot express. */
export function followUpOf(command: string, directory: string): RunRequest | null {
  const launcher = /^mpirun -np \d+ /.exec(command)?.[0] ?? "";
  const { words, error } = splitWords(command.slice(launcher.length));
  const [sonde, action, analysis, ...rest] = words;
  if (error || sonde !== "sonde" || action !== "collect" || !analysis) return null;
  const knobs: string[] = [];
  while (rest[0] === "--knob") knobs.push(rest.splice(0, 2)[1] ?? "");
  const [dashes, program, ...given] = rest;
  if (dashes !== "--" || !program) return null;
  const wrapper = launcher && `${launcher}"$@"`;
  return { wrapper, analysis, knobs, program, arguments: given, working_directory: directory };
}

export function FollowUp({ request }: { request: RunRequest }) {
  const { start, isStarting, refusal } = useStart();
  return (
    <>
      <button
        type="button"
        class="primary"
        title={`On the server, in ${request.working_directory}`}
        disabled={isStarting}
        onClick={() => start(request)}
      >
        Run {request.analysis}
      </button>
      {refusal && (
        <p class="danger" role="alert">
          {asSentence(refusal)}
        </p>
      )}
    </>
  );
}
