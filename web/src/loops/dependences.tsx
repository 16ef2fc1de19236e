// What was seen to pass between the iterations of each watched loop.

import type { Row, Table } from "../api/types";
import { barColumn, NARROW_BAR_WIDTH, Text } from "../components/cells";
import type { GridColumn } from "../components/grid";
import { cellOf } from "../components/table";
import { formatCount } from "../format";
import { linkTo } from "../location";
import type { ViewProps } from "../view";
import { textOf } from "./columns";
import { LoopName } from "./name";
import { LoopFacts } from "./parts";
import { WatchedLoops } from "./watched";

const OBSTACLES = ["RAW", "WAR", "WAW"];

function columns(table: Table, loops: Row[]): GridColumn<Row>[] {
  const text = (row: Row, title: string) => textOf(table, row, title);
  const time = (row: Row) => Number(cellOf(table, row, "Total Time"));
  const whole = table.columns.find(({ title }) => title === "Total Time")?.whole_s ?? 0;
  return [
    { title: "ID", width: "52px", number: true, cell: (row) => text(row, "ID") },
    {
      title: "Loop",
      width: "minmax(220px, 3fr)",
      cell: (row) => (
        <LoopName name={`[loop in ${text(row, "Function")} at ${text(row, "Source Location")}]`} />
      ),
    },
    { ...barColumn("Total Time", loops, time, whole), width: NARROW_BAR_WIDTH },
    {
      title: "Dependence",
      width: "150px",
      cell: (row) => (
        <span class={OBSTACLES.includes(text(row, "Dependence")) ? "warning" : undefined}>
          {text(row, "Dependence")}
        </span>
      ),
    },
    { title: "Distance", width: "84px", number: true, cell: (row) => text(row, "Distance") },
    ...["Strides", "Not Followed"].map((title) => ({
      title,
      width: "minmax(140px, 2fr)",
      cell: (row: Row) => <Text text={text(row, title)} />,
    })),
  ];
}

/** Each FILE:LINE of the loop's own file leads to that line in the source below. */
function Linked({ table, loop, title }: { table: Table; loop: Row; title: string }) {
  const file = textOf(table, loop, "Source Location").replace(/:\d+$/, "");
  const fileId = loop.place?.split(":")[0];
  const link = (piece: string) => {
    const [, name, line] = /^(.*):(\d+)$/.exec(piece) ?? [];
    if (name !== file || !fileId) return piece;
    return (
      <a href={linkTo({ loop: textOf(table, loop, "ID"), line: `${fileId}:${line}` })}>{piece}</a>
    );
  };
  return (
    <ul class="loop-findings">
      {textOf(table, loop, title)
        .split("; ")
        .map((finding) => (
          <li key={finding}>{finding.split(/(\S+:\d+)/).map(link)}</li>
        ))}
    </ul>
  );
}

function details(table: Table, loop: Row) {
  const text = (title: string) => textOf(table, loop, title);
  const list = (title: string) => text(title) && <Linked table={table} loop={loop} title={title} />;
  const count = (title: string) => formatCount(Number(text(title)));
  return (
    <LoopFacts
      facts={[
        ["Findings", list("Findings")],
        ["Strides", list("Accesses")],
        ["Not followed", text("Not Followed")],
        [
          "Iterations seen",
          `${count("Iterations Seen")}, at most ${count("Longest Burst")} in a row`,
        ],
      ]}
    />
  );
}

const LAYOUT = { report: "dependencies", label: "Dependences", columns, details };

export function DependencesView(props: ViewProps) {
  return <WatchedLoops {...props} layout={LAYOUT} />;
}
