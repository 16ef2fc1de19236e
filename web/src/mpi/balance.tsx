// Each rank's time, computing against MPI: all ranks in one chart, above a table in the same order.
import { useRef, useState } from "preact/hooks";
import { useQuery } from "../api/client";
import type { Balance, RankTimes, Spread } from "../api/mpi";
import { Canvas, clamp, type Point, pointIn, type Surface, useSize } from "../canvas/canvas";
import { Legend, type LegendEntry } from "../canvas/legend";
import { cssColor } from "../canvas/palette";
import { Tooltip } from "../canvas/tooltip";
import { Figure } from "../components/card";
import { largest, Text, timeColumn } from "../components/cells";
import { Grid, type GridColumn } from "../components/grid";
import { EmptyState, Loaded } from "../components/states";
import { Notes } from "../components/table";
import { narrowTo } from "../filters";
import { formatCount, formatDuration, formatPercent, formatSeconds, shareOf } from "../format";
import { navigate } from "../location";
import type { ViewProps } from "../view";
import { COMPUTING, KINDS, rankFilter } from "./kinds";
import "./mpi.css";

/** With fewer ranks, the table's own bars are the chart. */
const CHART_RANKS = 17;
const CHART_HEIGHT = 150;

type Part = LegendEntry & { key: string; of: (row: RankTimes) => number };

function partsOf(rows: RankTimes[]): Part[] {
  const kinds = KINDS.map((kind) => ({ ...kind, of: (row: RankTimes) => row.kinds_s[kind.key] }));
  return [
    { ...COMPUTING, key: "computing", of: (row) => row.computing_s },
    ...kinds.filter(({ of }) => rows.some(of)),
  ];
}

function totalOf(row: RankTimes): number {
  return row.computing_s + row.mpi_s;
}

/** Where ranks share a pixel, it shows the one that computed longest, since the rest wait for it. */
function columnsOf(rows: RankTimes[], width: number): number[] {
  const count = Math.min(rows.length, Math.floor(width));
  const columns: number[] = [];
  rows.forEach((row, index) => {
    const column = Math.floor((index * count) / rows.length);
    if (row.computing_s > (rows[columns[column] ?? -1]?.computing_s ?? -1)) columns[column] = index;
  });
  return count ? columns : [];
}

interface ChartProps {
  balance: Balance;
  parts: Part[];
  selected: number;
  onSelect: (index: number) => void;
}

function paintChart({ context, palette, width, height }: Surface, chart: ChartProps): void {
  const { rows, computing } = chart.balance;
  const columns = columnsOf(rows, width);
  const edge = (column: number) => Math.round((column * width) / columns.length);
  const gap = width / columns.length >= 5 ? 1 : 0;
  const pixels = shareOf(height, largest(rows, totalOf));
  columns.forEach((index, column) => {
    let top = height;
    for (const { ink, strength, ground, of } of chart.parts) {
      const length = rows[index] ? of(rows[index]) * pixels : 0;
      top -= length;
      context.fillStyle = palette.color(ink, strength, ground);
      context.fillRect(edge(column), top, edge(column + 1) - edge(column) - gap, length + 0.5);
    }
  });
  context.strokeStyle = context.fillStyle = palette.color("text");
  if (chart.selected >= 0)
    context.fillRect(((chart.selected + 0.5) / rows.length) * width, 0, 1, height);
  const mean = Math.round(height - computing.mean_s * pixels) + 0.5;
  context.setLineDash([4, 4]);
  context.moveTo(0, mean);
  context.lineTo(width, mean);
  context.stroke();
}

function Chart(props: ChartProps) {
  const { rows } = props.balance;
  const frame = useRef<HTMLDivElement>(null);
  const { width } = useSize(frame);
  const [pointer, setPointer] = useState<{ index: number; at: Point }>();
  const indexAt = (event: MouseEvent): number => {
    const columns = columnsOf(rows, width);
    const share = pointIn(event.currentTarget as Element, event).x / width;
    return columns[clamp(Math.floor(share * columns.length), 0, columns.length - 1)] ?? 0;
  };
  const row = pointer && rows[pointer.index];
  return (
    <figure class="balance-chart">
      <div class="balance-axis">
        <span>{formatDuration(largest(rows, totalOf))}</span>
        <span>0</span>
      </div>
      <div
        ref={frame}
        onPointerMove={(event) =>
          setPointer({ index: indexAt(event), at: { x: event.clientX, y: event.clientY } })
        }
        onPointerLeave={() => setPointer(undefined)}
        onPointerDown={(event) => props.onSelect(indexAt(event))}
      >
        <Canvas
          width={width}
          height={CHART_HEIGHT}
          paint={(surface) => paintChart(surface, props)}
        />
      </div>
      <figcaption>
        <span>Rank {rows[0]?.rank}</span>
        <span>In the table's order. The dashed line is the mean of computing.</span>
        <span>Rank {rows.at(-1)?.rank}</span>
      </figcaption>
      {row && (
        <Tooltip
          at={pointer.at}
          tip={{
            title: `Rank ${row.rank} on ${row.host}`,
            facts: props.parts.map(({ label, of }) => [label, formatSeconds(of(row))]),
          }}
        />
      )}
    </figure>
  );
}

function Figures({ computing, mpi }: Balance) {
  const range = ({ least_s, most_s }: Spread) =>
    `from ${formatSeconds(least_s)} to ${formatSeconds(most_s)}`;
  return (
    <dl class="figures">
      <Figure
        label="Load balance"
        value={formatPercent(computing.most_s ? computing.mean_s / computing.most_s : 1)}
        detail="mean over longest computing"
      />
      <Figure
        label="Mean computing"
        value={formatSeconds(computing.mean_s)}
        detail={range(computing)}
      />
      <Figure label="Mean in MPI" value={formatSeconds(mpi.mean_s)} detail={range(mpi)} />
      <Figure
        label="Busiest rank"
        value={String(computing.rank)}
        detail={`${formatSeconds(computing.most_s - computing.mean_s)} above the mean`}
      />
    </dl>
  );
}

function tableColumns(rows: RankTimes[], parts: Part[], sort: string, falling: boolean) {
  const longest = largest(rows, totalOf);
  const sorting = (key: string): Partial<GridColumn<RankTimes>> => ({
    sorted: key === sort ? (falling ? "descending" : "ascending") : undefined,
    onSort: () => {
      const falls = key === sort ? !falling : key !== "rank";
      navigate({ sort: key, order: falls ? "falling" : "" });
    },
  });
  const bar = (row: RankTimes) => (
    <span class="balance-bar">
      {parts.map(({ key, ink, strength, ground, of }) => (
        <i
          key={key}
          style={{
            width: `${100 * shareOf(of(row), longest)}%`,
            background: cssColor(ink, strength, ground),
          }}
        />
      ))}
    </span>
  );
  const [computing, ...kinds] = parts.map(({ key, label, of }) => ({
    ...timeColumn(label, rows, of),
    ...sorting(key),
  }));
  const columns: (GridColumn<RankTimes> | undefined)[] = [
    { title: "Rank", width: "72px", number: true, cell: (row) => row.rank, ...sorting("rank") },
    { title: "Host", width: "minmax(80px, 1fr)", cell: (row) => <Text text={row.host} muted /> },
    { title: "Time", width: "minmax(160px, 4fr)", cell: bar },
    computing,
    { ...timeColumn("MPI Time", rows, (row) => row.mpi_s), ...sorting("mpi") },
    ...kinds,
  ];
  return columns.flatMap((column) => column ?? []);
}

export function BalanceView({ selection, state }: ViewProps) {
  const sort = state.get("sort") ?? "rank";
  const order = state.get("order") ?? "rising";
  const answer = useQuery<Balance>("balance", { ...selection, sort, order });
  const [rank, setRank] = useState<number>();
  const keep = (row: RankTimes) => narrowTo([rankFilter(row.rank)]);
  const show = (balance: Balance) => {
    const { rows, count } = balance;
    if (!rows.length) return <EmptyState title="No ranks">The filters keep none.</EmptyState>;
    const parts = partsOf(rows);
    const cursor = {
      selected: rows.findIndex((row) => row.rank === rank),
      onSelect: (index: number) => setRank(rows[index]?.rank),
    };
    const cut = `These are the first ${formatCount(rows.length)} of ${formatCount(count)} ranks in this order`;
    return (
      <>
        <header class="balance-header">
          <Figures {...balance} />
          <Legend entries={parts} />
        </header>
        {rows.length >= CHART_RANKS && <Chart balance={balance} parts={parts} {...cursor} />}
        <Grid
          label="Ranks"
          rows={rows}
          columns={tableColumns(rows, parts, sort, order === "falling")}
          onOpen={keep}
          keys={{ f: keep }}
          {...cursor}
        />
        <Notes notes={rows.length < count ? [cut] : []} />
      </>
    );
  };
  return (
    <div class="view">
      <Loaded answer={answer}>{show}</Loaded>
    </div>
  );
}
