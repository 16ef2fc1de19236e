// What threading each watched loop would gain, and the pragma to try.

import type { Row, Table } from "../api/types";
import { barColumn, NARROW_BAR_WIDTH, Text } from "../components/cells";
import { Command } from "../components/command";
import type { GridColumn } from "../components/grid";
import { cellOf } from "../components/table";
import { asSentence } from "../format";
import type { ViewProps } from "../view";
import { textOf } from "./columns";
import { LoopName } from "./name";
import { LoopFacts } from "./parts";
import { WatchedLoops } from "./watched";

const CORES = [2, 4, 8, 16, 32, 64];
const BAR_HEIGHT_PX = 56;

const gainOf = (table: Table, row: Row, cores: number) => cellOf(table, row, `Gain on ${cores}`);
const formatGain = (gain: unknown) => (typeof gain === "number" ? `${gain.toFixed(2)}×` : "");

function columns(table: Table, loops: Row[]): GridColumn<Row>[] {
  const text = (row: Row, title: string) => textOf(table, row, title);
  const whole = table.columns.find(({ bar }) => bar)?.whole_s ?? 0;
  return [
    { title: "ID", width: "52px", number: true, cell: (row) => text(row, "ID") },
    {
      title: "Loop",
      width: "minmax(220px, 3fr)",
      cell: (row) => <LoopName name={text(row, "Loop")} />,
    },
    {
      ...barColumn("Total Time", loops, (row) => Number(cellOf(table, row, "Total Time")), whole),
      width: NARROW_BAR_WIDTH,
    },
    { title: "Dependence", width: "120px", cell: (row) => <Text text={text(row, "Dependence")} /> },
    {
      title: "Threading",
      width: "130px",
      cell: (row) => (
        <span class={text(row, "Threading") === "Recommended" ? "good" : undefined}>
          {text(row, "Threading")}
        </span>
      ),
    },
    ...CORES.map((cores) => ({
      title: `${cores} cores`,
      width: "80px",
      number: true,
      cell: (row: Row) => formatGain(gainOf(table, row, cores)),
    })),
  ];
}

function Gains({ table, loop }: { table: Table; loop: Row }) {
  const gains = CORES.map((cores) => Number(gainOf(table, loop, cores)));
  const highest = Math.max(...gains);
  if (!highest) return null;
  return (
    <figure class="gain-bars">
      <figcaption class="muted">The program's gain, by cores</figcaption>
      {gains.map((gain, index) => (
        <div key={CORES[index]}>
          {formatGain(gain)}
          <span
            class={gain > 1 ? "gain-bar" : "gain-bar loss"}
            style={{ height: `${(BAR_HEIGHT_PX * gain) / highest}px` }}
          />
          <span class="muted">{CORES[index]}</span>
        </div>
      ))}
    </figure>
  );
}

function details(table: Table, loop: Row) {
  const text = (title: string) => textOf(table, loop, title);
  const line = text("Pragma Line");
  return (
    <>
      <LoopFacts
        facts={[
          [text("Threading"), asSentence(text("Why"))],
          [
            line ? `Try before line ${line}` : "Try",
            text("Pragma") && <Command text={text("Pragma")} />,
          ],
          ["Caution", text("Caution")],
        ]}
      />
      <Gains table={table} loop={loop} />
    </>
  );
}

const LAYOUT = { report: "suitability", label: "Threading gain", columns, details };

export function GainsView(props: ViewProps) {
  return <WatchedLoops {...props} layout={LAYOUT} />;
}
