// What was seen to pass between the iterations of each watched loop.
import type { Row, Table } from "../api/types";
import { Text } from "../components/cells";
import type { GridColumn } from "../components/grid";
import type { ViewProps } from "../views/view";
import { textOf } from "./columns";
import { LoopFacts, WatchedLoops } from "./watched";

function columns(table: Table): GridColumn<Row>[] {
  return ["ID", "Function", "Source Location", "Dependence", "Distance", "Strides"].map(
    (title) => ({
      title,
      width: "1fr",
      cell: (row) => <Text text={textOf(table, row, title)} />,
    }),
  );
}

function details(table: Table, loop: Row) {
  return <LoopFacts facts={[["Strides", textOf(table, loop, "Strides")]]} />;
}

const LAYOUT = { report: "dependencies", label: "Dependences", columns, details };

export function DependencesView(props: ViewProps) {
  return <WatchedLoops {...props} layout={LAYOUT} />;
}
