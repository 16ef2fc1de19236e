// The columns of the report survey that the loop table shows.
import type { Row, Table } from "../api/types";
import { barColumn, NARROW_BAR_WIDTH, Text, timeColumn } from "../components/cells";
import type { GridColumn } from "../components/grid";
import { cellOf, type Sorting } from "../components/table";
import { LoopName } from "./name";

export function textOf(table: Table, row: Row, title: string): string {
  return String(cellOf(table, row, title) ?? "");
}

/** Such as "AVX2, 4 × Float64". */
function vectorsOf(table: Table, row: Row): string {
  const [isa, lanes, types, bits] = [
    "Vector ISA",
    "Vector Length",
    "Element Types",
    "Vector Width",
  ].map((title) => textOf(table, row, title));
  if (!isa) return "";
  return lanes && types && !types.includes(";")
    ? `${isa}, ${lanes} × ${types}`
    : `${isa}, ${bits} bits`;
}

export function loopColumns(
  table: Table,
  sorting: Sorting,
  onSort: (sorting: Sorting) => void,
): GridColumn<Row>[] {
  const text = (row: Row, title: string) => textOf(table, row, title);
  const time = (title: string) => (row: Row) => Number(cellOf(table, row, title));
  const whole = table.columns.find(({ bar }) => bar)?.whole_s ?? 0;
  const sortable = (column: GridColumn<Row>): GridColumn<Row> => ({
    ...column,
    sorted: sorting.title === column.title ? "descending" : undefined,
    onSort: () => onSort({ title: column.title, descending: true }),
  });
  const loops = table.rows.filter((row) => !row.depth);
  return [
    { title: "ID", width: "52px", number: true, cell: (row) => !row.depth && text(row, "ID") },
    {
      title: "Loop",
      width: "minmax(260px, 3fr)",
      cell: (row) =>
        row.depth ? (
          <span class="loop-version muted">{text(row, "Type")}</span>
        ) : (
          <LoopName name={text(row, "Function Call Sites and Loops")} />
        ),
    },
    sortable({
      ...barColumn("Self Time", loops, time("Self Time"), whole),
      width: NARROW_BAR_WIDTH,
    }),
    sortable(timeColumn("Total Time", loops, time("Total Time"))),
    {
      title: "Verdict",
      width: "230px",
      cell: (row) => (
        <span class={row.depth ? "muted" : text(row, "Vector ISA") && "good"}>
          <Text text={[text(row, "Verdict"), vectorsOf(table, row)].filter(Boolean).join(", ")} />
        </span>
      ),
    },
    {
      title: "Why No Vectorization",
      width: "minmax(200px, 3fr)",
      cell: (row) => !row.depth && <Text text={text(row, "Why No Vectorization")} />,
    },
  ];
}
