// What the summary says of threads. A card is absent if the result has nothing for it.
import type { Summary } from "../api/types";
import { Card, Facts, FunctionLink, follow, type SourceLink } from "../components/card";
import { barColumn, largest, Text, timeColumn } from "../components/cells";
import { CardGrid } from "../components/grid";
import { formatCount, formatPart, formatPercent, formatSeconds } from "../format";

const HISTOGRAM_BAR_LIMIT = 12;

export function Waits({ summary, link }: { summary: Summary; link: SourceLink }) {
  const rows = summary.waits?.filter((wait) => wait.role !== "idle") ?? [];
  if (!rows.length) return null;
  return (
    <Card title={summary.contention_s ? "Longest waits, with contention first" : "Longest waits"}>
      <CardGrid
        label="Longest waits"
        rows={rows}
        onOpen={(row) => follow(link, row.function)}
        columns={[
          {
            title: "Sync Object",
            width: "minmax(110px, 3fr)",
            cell: (row) => <Text text={row.sync_object} />,
          },
          {
            title: "Kind",
            width: "minmax(60px, 1.6fr)",
            cell: (row) => <Text text={row.kind} muted />,
          },
          {
            title: "Function",
            width: "minmax(90px, 2fr)",
            cell: (row) => <FunctionLink name={row.function} link={link} />,
          },
          ...(rows.some((row) => row.holder)
            ? [
                {
                  title: "Holder",
                  width: "minmax(90px, 2fr)",
                  cell: (row: { holder: string }) => <FunctionLink name={row.holder} link={link} />,
                },
              ]
            : []),
          barColumn("Wait Time", rows, (row) => row.wait_s, summary.wait_s ?? 0),
        ]}
      />
    </Card>
  );
}

export function Blocked({ summary }: { summary: Summary }) {
  const rows = summary.blocked?.filter((row) => row.deadlock || row.role !== "idle") ?? [];
  if (!rows.length) return null;
  const deadlocked = rows.some((row) => row.deadlock);
  return (
    <Card title={deadlocked ? "Deadlock" : "Still waiting at the end"}>
      {deadlocked && <p class="danger">The threads of a cycle wait for each other's locks.</p>}
      <CardGrid
        label="Blocked threads"
        rows={rows}
        columns={[
          {
            title: "Thread",
            width: "minmax(100px, 1fr)",
            cell: (row) => <Text text={`${row.thread} (${row.tid})`} />,
          },
          {
            title: "Waits For",
            width: "minmax(90px, 1fr)",
            cell: (row) => <Text text={row.sync_object} />,
          },
          {
            title: "Function",
            width: "minmax(90px, 1fr)",
            cell: (row) => <Text text={row.function} />,
          },
          {
            title: "Holds",
            width: "minmax(80px, 1fr)",
            cell: (row) => <Text text={row.holds.join(", ")} />,
          },
          { title: "Cycle", width: "60px", number: true, cell: (row) => row.deadlock },
          timeColumn("Wait Time", rows, (row) => row.wait_s),
        ]}
      />
    </Card>
  );
}

export function OpenMp({ summary }: { summary: Summary }) {
  const { openmp } = summary;
  if (!openmp) return null;
  const rows = openmp.regions;
  return (
    <Card title="OpenMP">
      <Facts
        facts={[
          ["Serial, outside all regions", formatSeconds(openmp.serial_s)],
          ["Imbalance, of threads at barriers", formatSeconds(openmp.imbalance_s)],
          ["Waits for locks", formatSeconds(openmp.lock_wait_s)],
          ["Potential gain in elapsed time", formatSeconds(openmp.potential_gain_s)],
        ]}
      />
      <CardGrid
        label="OpenMP regions"
        rows={rows}
        columns={[
          {
            title: "Region",
            width: "minmax(140px, 1fr)",
            cell: (row) => <Text text={row.region} />,
          },
          {
            title: "Instances",
            width: "84px",
            number: true,
            cell: (row) => formatCount(row.instances),
          },
          timeColumn("Elapsed Time", rows, (row) => row.elapsed_s),
          timeColumn("Imbalance", rows, (row) => row.imbalance_s),
          timeColumn("Potential Gain", rows, (row) => row.potential_gain_s),
        ]}
      />
    </Card>
  );
}

/** Beyond a few cores, a bar covers a range of counts. 0 and 1 keep their own. */
function barsOf(histogram: number[]): { label: string; seconds: number }[] {
  const step = Math.ceil(histogram.length / HISTOGRAM_BAR_LIMIT);
  const bars = [];
  for (let first = 0, end = 0; first < histogram.length; first = end) {
    end = Math.min(first + (first < 2 ? 1 : step), histogram.length);
    const seconds = histogram.slice(first, end).reduce((sum, each) => sum + each, 0);
    bars.push({ label: end - first > 1 ? `${first}–${end - 1}` : `${first}`, seconds });
  }
  return bars;
}

export function ConcurrencyCard({ summary }: { summary: Summary }) {
  const { concurrency } = summary;
  const bars = barsOf(concurrency?.histogram_s ?? []);
  if (!concurrency || !largest(bars, (bar) => bar.seconds)) return null;
  const whole = bars.reduce((sum, bar) => sum + bar.seconds, 0);
  return (
    <Card title={concurrency.estimated ? "Concurrency (estimated, without perf)" : "Concurrency"}>
      <Facts
        facts={[
          [
            "Cores at work on average",
            `${concurrency.average.toFixed(2)} (${formatPercent(concurrency.utilization)})`,
          ],
          ["Work for only one thread", formatPart(concurrency.serial_s, whole)],
          ["More threads than cores", formatPart(concurrency.oversubscribed_s, whole)],
          ["Threads ready, without a core", formatSeconds(concurrency.preempted_s)],
        ]}
      />
      <CardGrid
        label="Elapsed time by threads at work"
        rows={bars}
        columns={[
          { title: "Threads at Work", width: "130px", cell: (bar) => bar.label },
          {
            ...barColumn("Elapsed Time", bars, (bar) => bar.seconds, whole),
            width: "minmax(180px, 1fr)",
          },
        ]}
      />
    </Card>
  );
}
