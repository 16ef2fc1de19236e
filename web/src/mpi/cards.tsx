// What the summary says of MPI. A card is absent if the result has nothing for it.
import type { RankCall } from "../api/mpi";
import type { Summary } from "../api/types";
import { Card, Facts, FunctionLink, follow, type SourceLink } from "../components/card";
import { barColumn, NARROW_BAR_WIDTH, Text, timeColumn } from "../components/cells";
import { CardGrid, type GridColumn } from "../components/grid";
import { countOf, formatBytes, formatCount, formatPercent, formatSeconds } from "../format";

const STANDING_LIMIT = 16;

interface Props {
  summary: Summary;
  link: SourceLink;
}

function callColumns(link: SourceLink): GridColumn<RankCall>[] {
  return [
    { title: "Rank", width: "56px", number: true, cell: (row) => row.rank },
    { title: "Call", width: "116px", cell: (row) => <Text text={row.call} /> },
    {
      title: "Function",
      width: "minmax(90px, 3fr)",
      cell: (row) => <FunctionLink name={row.function} link={link} />,
    },
  ];
}

export function MpiCard({ summary }: Pick<Props, "summary">) {
  const { mpi } = summary;
  if (!mpi) return null;
  const { inside, functions } = mpi;

  return (
    <Card title="MPI">
      <Facts
        facts={[
          ["Job", countOf(summary.ranks, "rank")],
          [
            "Time in MPI",
            `${formatSeconds(mpi.time_s)}, or ${formatPercent(mpi.fraction)} of the ranks' time`,
          ],
          [
            "Least and most",
            `${formatSeconds(inside.minimum_s)} on rank ${inside.minimum_rank}, ${formatSeconds(inside.maximum_s)} on rank ${inside.maximum_rank}`,
          ],
          ["Imbalance", formatSeconds(mpi.imbalance_s)],
          ["Messages", `${formatCount(mpi.messages)}, with ${formatBytes(mpi.message_bytes)}`],
        ]}
      />
      <CardGrid
        label="Top MPI functions"
        rows={functions}
        columns={[
          {
            title: "Function",
            width: "minmax(120px, 1fr)",
            cell: (row) => <Text text={row.function} />,
          },
          { title: "Calls", width: "110px", number: true, cell: (row) => formatCount(row.calls) },
          {
            title: "Bytes",
            width: "96px",
            number: true,
            cell: (row) => row.bytes > 0 && formatBytes(row.bytes),
          },
          barColumn("Time", functions, (row) => row.time_s, mpi.time_s),
        ]}
      />
    </Card>
  );
}

export function MpiWaits({ summary, link }: Props) {
  const rows = summary.mpi?.waits ?? [];
  if (!rows.length) return null;
  const time = barColumn("Wait Time", rows, (row) => row.wait_s, summary.mpi?.wait_s ?? 0);
  return (
    <Card title="Longest MPI waits">
      <CardGrid
        label="Longest MPI waits"
        rows={rows}
        onOpen={(row) => follow(link, row.function)}
        columns={[
          { title: "Pattern", width: "120px", cell: (row) => row.pattern },
          ...callColumns(link),
          { title: "Waited For", width: "90px", cell: (row) => `rank ${row.culprit_rank}` },
          { ...time, width: NARROW_BAR_WIDTH },
        ]}
      />
    </Card>
  );
}

export function StandingCalls({ summary, link }: Props) {
  const all = summary.mpi?.standing ?? [];
  const rows = all.slice(0, STANDING_LIMIT);
  if (!rows.length) return null;
  return (
    <Card title="Still in MPI at the end">
      <CardGrid
        label="Standing calls"
        rows={rows}
        onOpen={(row) => follow(link, row.function)}
        columns={[
          ...callColumns(link),
          {
            title: "Waits For",
            width: "100px",
            cell: ({ peer }) => peer !== null && `rank ${peer}`,
          },
          timeColumn("Wait Time", rows, (row) => row.wait_s),
        ]}
      />
      {all.length > rows.length && (
        <p class="muted">And {formatCount(all.length - rows.length)} more.</p>
      )}
    </Card>
  );
}
