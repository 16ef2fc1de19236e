// The functions by their total time, from which the view of callers and callees takes its own.
import { useQuery } from "../api/client";
import type { Row, Table } from "../api/types";
import { barColumn, FunctionName, NARROW_BAR_WIDTH } from "../components/cells";
import { chosenMeasure, SearchBox, useSettled } from "../components/controls";
import { Grid } from "../components/grid";
import { EmptyState, Loaded } from "../components/states";
import { cellOf, Notes, wholeOf } from "../components/table";
import { formatCount } from "../format";
import { openSource } from "../location";
import type { ViewProps } from "../view";
import { matches } from "./tree/model";

const LISTED_ROWS = 200;
const SEARCHED_ROWS = 10_000;

export function FunctionList({
  catalog,
  selection,
  state,
  current,
}: ViewProps & { current: number | undefined }) {
  const { totalTitle, unit } = chosenMeasure(catalog, state);
  const search = state.get("search") ?? "";
  const answer = useQuery<Table>("report", {
    ...selection,
    report: "hotspots",
    "sort-desc": totalTitle,
    limit: search ? SEARCHED_ROWS : LISTED_ROWS,
  });
  const [cursor, setCursor] = useSettled(state, "function");
  const list = (table: Table) => {
    const name = (row: Row) => String(cellOf(table, row, "Function"));
    const total = (row: Row) => Number(cellOf(table, row, totalTitle));
    const whole = wholeOf(table.columns.find(({ title }) => title === totalTitle));
    const rows = table.rows.filter((row) => !search || matches(name(row), search));
    const scope = `these are the ${search ? "matches among the " : ""}top ${formatCount(table.rows.length)}`;
    return (
      <>
        {rows.length ? (
          <Grid
            label="Functions"
            rows={rows}
            selected={rows.findIndex((row) => row.function === (Number(cursor) || current))}
            onSelect={(index) => setCursor(rows[index]?.function?.toString())}
            onOpen={(row) => row.source_object && openSource(row.source_object)}
            columns={[
              {
                title: "Function",
                width: "minmax(140px, 1fr)",
                cell: (row) => <FunctionName name={name(row)} />,
              },
              { ...barColumn(totalTitle, rows, total, whole, unit), width: NARROW_BAR_WIDTH },
            ]}
          />
        ) : (
          <EmptyState title="No function matches" />
        )}
        <Notes notes={table.has_more ? [search ? scope : `${scope}; search finds others`] : []} />
      </>
    );
  };
  return (
    <div class="view function-list">
      <div class="toolbar">
        <SearchBox state={state} label="Search functions" />
      </div>
      <Loaded answer={answer}>{list}</Loaded>
    </div>
  );
}
