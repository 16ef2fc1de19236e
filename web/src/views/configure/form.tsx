import { useEffect, useState } from "preact/hooks";
import { post, useQuery } from "../../api/client";
import type { Choices, Preview, RunList, RunRequest } from "../../api/runs";
import type { Session } from "../../api/types";
import { Command } from "../../components/command";
import { asSentence } from "../../format";
import { linkTo } from "../../location";
import { Analysis } from "./analysis";
import { StateBadge, useStart } from "./live-run";
import { requestOf, useSettings } from "./settings";
import { Target } from "./target";

const TYPING_PAUSE_MS = 150;

/** The server words the command line, so that it cannot differ from what the server starts. */
function usePreview(request: RunRequest | null): { command?: string; error?: string } {
  const [preview, setPreview] = useState<{ command?: string; error?: string }>({});
  useEffect(() => {
    if (!request) return setPreview({});
    let isCurrent = true;
    const ask = (): Promise<unknown> =>
      post<Preview>("runs/preview", request).then(
        (answer) => isCurrent && setPreview(answer),
        (error: Error) => isCurrent && setPreview({ error: error.message }),
      );
    const timer = setTimeout(ask, TYPING_PAUSE_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [JSON.stringify(request)]);
  return preview;
}

function RecentRuns() {
  const runs = useQuery<RunList>("runs", {}).data?.runs;
  if (!runs?.length) return null;
  return (
    <section class="card">
      <h2>Runs of this server</h2>
      <ul class="runs">
        {runs.map((run) => (
          <li key={run.id}>
            <a href={linkTo({ view: "run", run: run.id })}>Run {run.id}</a>
            <StateBadge run={run} />
            <span class="mono muted ellipsis" title={run.command}>
              {run.command.slice(Math.max(0, run.command.indexOf("sonde collect")))}
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}

export function RunForm({ session, choices }: { session: Session; choices: Choices }) {
  const form = useSettings(choices);
  const request = requestOf(form.settings, choices);
  const preview = usePreview(request);
  const { start, isStarting, refusal, clearRefusal } = useStart();
  useEffect(clearRefusal, [form.settings]);

  const submit = (event: Event): void => {
    event.preventDefault();
    if (request && !isStarting) start(request);
  };
  const error = refusal || preview.error;
  return (
    <form class="page configure" aria-label="Configure analysis" onSubmit={submit}>
      <h1>Configure analysis</h1>
      <div class="halves">
        <Target directory={session.data_directory} {...form} />
        <Analysis choices={choices} {...form} />
      </div>
      <section class="card launch" aria-label="Equivalent command line">
        <div>
          <h2>Equivalent command line</h2>
          {preview.command && <Command text={preview.command} />}
          {error && (
            <p class="danger" role="alert">
              {asSentence(error)}
            </p>
          )}
          {!preview.command && !error && (
            <p class="muted">
              It appears when you {form.settings.attach ? "choose a process" : "name a program"}.
            </p>
          )}
        </div>
        <button type="submit" class="primary" disabled={!request || isStarting}>
          Start
        </button>
      </section>
      <RecentRuns />
    </form>
  );
}
