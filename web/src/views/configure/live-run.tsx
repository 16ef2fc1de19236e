// One run as it goes on: its state, its output and its controls.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { get, post } from "../../api/client";
import type { Run, RunProgress, RunRequest } from "../../api/runs";
import { Command } from "../../components/command";
import { ErrorState, Loading } from "../../components/states";
import { asSentence } from "../../format";
import { linkTo, navigate } from "../../location";

const POLL_MS = 250;
const RETRY_MS = 2000;
const KEPT_CHARACTERS = 256 * 1024;

function hasEnded(run: Run): boolean {
  return run.state === "done" || run.state === "failed";
}

function resultLink(run: Run): string {
  return `#${new URLSearchParams({ result: run.result, view: "summary" })}`;
}

export function StateBadge({ run }: { run: Run }) {
  return <span class={`badge run-state ${run.state}`}>{run.state}</span>;
}

/** As on a terminal, a carriage return lets the next text replace its line. */
function overwriteLines(text: string): string {
  const lastPart = (line: string) => line.slice(line.lastIndexOf("\r", line.length - 2) + 1);
  return text.replace(/\r\n/g, "\n").split("\n").map(lastPart).join("\n");
}

interface Progress {
  run?: Run;
  text: string;
  isCut: boolean;
  error?: string;
}

function useProgress(id: number): Progress {
  const [progress, setProgress] = useState<Progress>({ text: "", isCut: false });
  useEffect(() => {
    const control = new AbortController();
    let [offset, text, isCut, timer] = [0, "", false, 0];
    const poll = async (): Promise<void> => {
      try {
        const run = await get<RunProgress>("runs/state", { id, offset }, control.signal);
        const hasGap = run.output.from > offset;
        text = overwriteLines((hasGap ? "" : text) + run.output.text);
        isCut ||= hasGap || text.length > KEPT_CHARACTERS;
        text = text.slice(-KEPT_CHARACTERS);
        offset = run.output.next;
        setProgress({ run, text, isCut });
        if (!hasEnded(run)) timer = window.setTimeout(poll, POLL_MS);
      } catch (error) {
        if (control.signal.aborted) return;
        setProgress((last) => ({ ...last, error: (error as Error).message }));
        timer = window.setTimeout(poll, RETRY_MS);
      }
    };
    poll();
    return () => {
      control.abort();
      clearTimeout(timer);
    };
  }, [id]);
  return progress;
}

/** It keeps to its end, unless the reader has scrolled up. */
function Output({ text, isCut }: Progress) {
  const element = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (follows.current) element.current?.scrollTo(0, element.current.scrollHeight);
  }, [text]);
  const onScroll = ({ currentTarget: box }: { currentTarget: HTMLElement }): void => {
    follows.current = box.scrollHeight - box.scrollTop - box.clientHeight < 8;
  };
  return (
    <div class="scroll output" role="log" aria-label="Output" ref={element} onScroll={onScroll}>
      {isCut && <p class="muted">Earlier output was not kept.</p>}
      {text ? <pre>{text}</pre> : <p class="muted">Nothing has been printed.</p>}
    </div>
  );
}

function Controls({ run, onError }: { run: Run; onError: (message: string) => void }) {
  const send = (verb: string) => (): void => {
    onError("");
    post(`runs/${verb}`, { id: run.id }).catch((error: Error) => onError(error.message));
  };
  if (hasEnded(run)) {
    return (
      <>
        <a class="button" href={linkTo({ view: "configure", run: undefined })}>
          Back to the form
        </a>
        {run.state === "done" && (
          <a class="button primary" href={resultLink(run)}>
            Open result
          </a>
        )}
      </>
    );
  }
  const isPaused = run.state === "paused";
  return (
    <>
      <button
        type="button"
        title="The program runs on while the collection is paused"
        disabled={!isPaused && run.state !== "recording"}
        onClick={send(isPaused ? "resume" : "pause")}
      >
        {isPaused ? "Resume" : "Pause"}
      </button>
      <button type="button" class="danger" disabled={run.stopped} onClick={send("stop")}>
        Stop
      </button>
    </>
  );
}

function troubleOf(run: Run): string | null {
  if (run.error || !run.exit_status || run.stopped) return run.error;
  return `the run ended with status ${run.exit_status}. What it did until then was recorded`;
}

/** Runs whose result opens by itself. It does so once, and going back then shows the output. */
const awaited = new Set<number>();

/** `start` leads to the new run's page, or sets `refusal`. */
export function useStart() {
  const [isStarting, setStarting] = useState(false);
  const [refusal, setRefusal] = useState("");
  const start = (request: RunRequest): void => {
    setStarting(true);
    post<Run>("runs/start", request).then(
      (run) => {
        awaited.add(run.id);
        navigate({ view: "run", run: run.id });
      },
      (error: Error) => {
        setRefusal(error.message);
        setStarting(false);
      },
    );
  };
  return { start, isStarting, refusal, clearRefusal: () => setRefusal("") };
}

export function LiveRun({ id }: { id: number }) {
  const progress = useProgress(id);
  const [refusal, setRefusal] = useState("");
  const { run } = progress;
  useEffect(() => {
    if (!run) return;
    if (!hasEnded(run)) awaited.add(id);
    else if (awaited.delete(id) && !troubleOf(run)) window.location.hash = resultLink(run);
  }, [run?.state]);

  if (!run) return progress.error ? <ErrorState error={progress.error} /> : <Loading />;
  const trouble = progress.error || troubleOf(run) || refusal;
  return (
    <div class="view live-run">
      <div class="toolbar">
        <h1>Run {run.id}</h1>
        <span role="status" aria-label="State of the run">
          <StateBadge run={run} />
        </span>
        <span class="muted">{run.elapsed_s.toFixed(1)} s</span>
        <span class="spacer" />
        <Controls run={run} onError={setRefusal} />
      </div>
      <div class="run-facts">
        <Command text={run.command} />
        {trouble && (
          <p class="danger" role="alert">
            {asSentence(trouble)}
          </p>
        )}
      </div>
      <Output {...progress} />
    </div>
  );
}
