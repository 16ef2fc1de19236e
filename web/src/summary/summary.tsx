// The run in brief. It knows nothing of the server or the URL.
import type { Summary } from "../api/types";
import { Card, Facts, Figure, FunctionLink, follow, type SourceLink } from "../components/card";
import { barColumn, Text } from "../components/cells";
import { Command } from "../components/command";
import { CardGrid } from "../components/grid";
import { Icon } from "../components/icon";
import { Prose } from "../components/prose";
import {
  asSentence,
  countOf,
  formatCount,
  formatDuration,
  formatPercent,
  formatSeconds,
  shareOf,
  withFullStop,
} from "../format";
import { type LoopLink, LoopsCard } from "../loops/card";
import { MpiCard, MpiWaits, StandingCalls } from "../mpi/cards";
import { type CommandAction, Findings } from "./findings";
import { Metrics, TimeUse } from "./metrics";
import { Blocked, ConcurrencyCard, OpenMp, Waits } from "./threads";
import "./summary.css";

interface SummaryProps {
  summary: Summary;
  sourceLink?: SourceLink;
  loopLink?: LoopLink;
  /** Where the page shows what a command would print. */
  commandLink?: (command: string) => string | undefined;
  commandAction?: CommandAction;
  /** Filters were applied, which only some of the figures follow. */
  filtered?: boolean;
}

export function SummaryPage({
  summary,
  sourceLink,
  loopLink,
  commandLink,
  commandAction,
  filtered,
}: SummaryProps) {
  const deadlocked = summary.blocked?.some((row) => row.deadlock);
  return (
    <div class="page summary">
      {summary.snapshot && <Findings page={summary.snapshot} action={commandAction} />}
      <KeyFigures summary={summary} />
      {summary.snapshot && <TimeUse page={summary.snapshot} />}
      {summary.snapshot && <Metrics page={summary.snapshot} />}
      {filtered && (
        <p class="muted">
          The tables cover the selection, with {formatSeconds(summary.selected_s)} of CPU time.
          Elapsed time, CPU time and data quality are those of the whole run.
        </p>
      )}
      <div class="summary-columns">
        <div>
          <StandingCalls summary={summary} link={sourceLink} />
          {deadlocked && <Blocked summary={summary} />}
          <LoopsCard summary={summary} link={loopLink} />
          <Hotspots summary={summary} sourceLink={sourceLink} />
          <MpiCard summary={summary} />
          <MpiWaits summary={summary} link={sourceLink} />
          <Waits summary={summary} link={sourceLink} />
          <OpenMp summary={summary} />
          {!deadlocked && <Blocked summary={summary} />}
          <Collection summary={summary} />
        </div>
        <div>
          <Advice summary={summary} commandLink={commandLink} />
          <Quality summary={summary} />
          <ConcurrencyCard summary={summary} />
        </div>
      </div>
    </div>
  );
}

function percentIfKnown(fraction: number | null): string | false {
  return fraction !== null && formatPercent(fraction);
}

function KeyFigures({ summary }: SummaryProps) {
  const { elapsed_s, cpu_s, paused_s, wait_s, spin_s, exit_status } = summary;
  const ending = exit_status === null ? "wall clock" : `exit status ${exit_status}`;
  const parts = summary.imported
    ? "the sum of the samples"
    : `${formatSeconds(summary.user_s ?? 0)} user, ${formatSeconds(summary.system_s ?? 0)} system`;
  return (
    <dl class="card figures">
      {elapsed_s !== null && (
        <Figure
          label="Elapsed time"
          value={formatSeconds(elapsed_s)}
          detail={paused_s ? `${formatSeconds(paused_s)} paused` : ending}
        />
      )}
      <Figure label="CPU time" value={formatSeconds(cpu_s)} detail={parts} />
      {wait_s !== undefined && (
        <Figure
          label="Wait time"
          value={formatSeconds(wait_s)}
          detail={`${formatSeconds(summary.contention_s ?? 0)} for locks`}
        />
      )}
      {spin_s !== undefined && (
        <Figure
          label="Spin time"
          value={formatSeconds(spin_s)}
          detail={`${formatPercent(shareOf(spin_s, summary.selected_s))} of the CPU time`}
        />
      )}
      {summary.calls !== undefined && (
        <Figure
          label="Calls"
          value={formatCount(summary.calls)}
          detail={
            summary.imported
              ? "as the file counts them"
              : `counted in ${formatSeconds(summary.call_counting_s ?? 0)}`
          }
        />
      )}
      {summary.threads !== null && (
        <Figure
          label="Threads"
          value={formatCount(summary.threads)}
          detail={`in ${countOf(summary.processes ?? 0, "process", "processes")}`}
        />
      )}
      {summary.samples !== null && (
        <Figure
          label="Samples"
          value={formatCount(summary.samples)}
          detail={
            summary.imported
              ? `of ${summary.imported.event}`
              : `every ${formatDuration(summary.interval_s ?? 0)}`
          }
        />
      )}
    </dl>
  );
}

function Hotspots({ summary, sourceLink }: SummaryProps) {
  const rows = summary.hotspots;
  return (
    <Card title="Top hotspots">
      {rows.length ? (
        <CardGrid
          label="Top hotspots"
          rows={rows}
          onOpen={(row) => follow(sourceLink, row.function)}
          columns={[
            {
              title: "Function",
              width: "minmax(160px, 3fr)",
              cell: (row) => <FunctionLink name={row.function} link={sourceLink} />,
            },
            {
              title: "Module",
              width: "minmax(80px, 1.2fr)",
              cell: (row) => <Text text={row.module} muted />,
            },
            barColumn("CPU Time", rows, (row) => row.cpu_s, summary.selected_s),
          ]}
        />
      ) : (
        <p class="muted">No CPU time was sampled here.</p>
      )}
    </Card>
  );
}

function Advice({ summary, commandLink }: SummaryProps) {
  const ranked = summary.snapshot?.findings.map(({ finding }) => finding);
  const advice = summary.advice.filter(({ finding }) => !ranked?.includes(finding));
  if (!advice.length) return null;
  return (
    <Card title="Advice">
      {advice.map(({ finding, evidence, next }) => (
        <article class="advice" key={finding + evidence}>
          <p>
            <strong>{finding}:</strong> {withFullStop(evidence)}{" "}
            {commandLink?.(next) && <a href={commandLink(next)}>Show it</a>}
          </p>
          {next.startsWith("sonde ") ? (
            <Command text={next} />
          ) : (
            <p>
              <Prose text={asSentence(next)} />
            </p>
          )}
        </article>
      ))}
    </Card>
  );
}

function Quality({ summary }: SummaryProps) {
  const { quality } = summary;
  const warnings = [...quality.warnings, ...summary.notes];
  return (
    <Card title="Data quality">
      <ul class="checks">
        {warnings.map((text) => (
          <li key={text}>
            <span class="warning">
              <Icon name="warning" />
            </span>
            {withFullStop(text)}
          </li>
        ))}
        {!warnings.length && (
          <li>
            <span class="good">
              <Icon name="check" />
            </span>
            All checks passed.
          </li>
        )}
      </ul>
      <Facts
        facts={[
          ["CPU time that samples account for", percentIfKnown(quality.attributed_cpu_fraction)],
          ["Complete stacks", percentIfKnown(quality.complete_stack_fraction)],
          ["Lost samples", quality.lost_samples !== null && formatCount(quality.lost_samples)],
        ]}
      />
    </Card>
  );
}

function Collection({ summary }: SummaryProps) {
  return (
    <Card title="Collection">
      {summary.command && <Command text={summary.command} />}
      <Facts
        facts={[
          ["Analysis", summary.analysis],
          ["Imported", summary.imported?.files ?? false],
          ["Sampler", summary.sampler],
          ["Host", summary.host],
          [
            "Processor",
            [summary.cpu_model, summary.cpus && countOf(summary.cpus, "CPU")]
              .filter(Boolean)
              .join(", "),
          ],
          ["Result", summary.result],
        ]}
      />
    </Card>
  );
}
