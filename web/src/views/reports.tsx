// Any report of the command line, as a table.

import { useEffect, useState } from "preact/hooks";
import { useQuery } from "../api/client";
import type { Row, Table } from "../api/types";
import {
  AllColumns,
  Grouping,
  PAGE_ROWS,
  Pager,
  ReportChoice,
  sortBy,
  sortingOf,
  sortParameter,
} from "../components/report-controls";
import { Loaded } from "../components/states";
import { DataTable } from "../components/table";
import { addFilters, narrowTo } from "../filters";
import { openSource } from "../location";
import type { ViewProps } from "../view";
import { rowFilters, sourceObjectOf } from "./row-filters";

export function viewOfReport(name: string) {
  return (props: ViewProps) => <ReportsView {...props} only={name} />;
}

/** With `only`, there is no choice of report. */
export function ReportsView({ catalog, selection, state, only }: ViewProps & { only?: string }) {
  const name = only ?? state.get("report") ?? "hotspots";
  const report = catalog.reports.find((each) => each.name === name);
  const grouping = state.get("group-by")?.split(",") ?? [];
  const sorting = sortingOf(state);
  const offset = Number(state.get("offset")) || 0;
  const answer = useQuery<Table>("report", {
    ...selection,
    ...sortParameter(sorting),
    report: name,
    "group-by": grouping.join(),
    offset,
    limit: PAGE_ROWS,
  });
  const table = answer.data;
  const [selected, setSelected] = useState(0);
  useEffect(() => setSelected(0), [table]);

  const filtersOf = (row?: Row) => (table && row ? rowFilters(table, row, grouping) : []);
  const sourceOf = (row?: Row) => table && row && sourceObjectOf(table, row);
  const open = (row?: Row): void => {
    const object = sourceOf(row);
    if (object) openSource(object);
  };
  const keep = (row?: Row) => narrowTo(filtersOf(row));
  // Filters on several keys must all hold, so their opposites would drop more than this row.
  const drop = (row?: Row) =>
    filtersOf(row).length === 1 &&
    addFilters(filtersOf(row).map((each) => each.replace("=", "!=")));
  const current = table?.rows[selected];
  return (
    <div class="view">
      <div class="toolbar">
        {!only && <ReportChoice reports={catalog.reports} name={name} />}
        {report?.takes_group_by && <Grouping catalog={catalog} keys={grouping} />}
        <AllColumns state={state} />
        <span class="spacer" />
        <div class="actions">
          <button
            type="button"
            title="Open at the hottest line (Enter)"
            disabled={!sourceOf(current)}
            onClick={() => open(current)}
          >
            Open source
          </button>
          <button
            type="button"
            title="Keep only this row's time, in every view (F)"
            disabled={!filtersOf(current).length}
            onClick={() => keep(current)}
          >
            Filter in
          </button>
          <button
            type="button"
            title="Drop this row's time, in every view (X)"
            disabled={filtersOf(current).length !== 1}
            onClick={() => drop(current)}
          >
            Filter out
          </button>
        </div>
      </div>
      <Loaded answer={answer}>
        {(shown) => (
          <DataTable
            table={shown}
            label={`Report ${name}`}
            details={state.has("columns")}
            sorting={sorting}
            footer={(offset > 0 || shown.has_more) && <Pager table={shown} offset={offset} />}
            onSort={report?.takes_sort ? sortBy : undefined}
            selected={selected}
            onSelect={setSelected}
            onOpen={(row) => (sourceOf(row) ? open(row) : keep(row))}
            keys={{ f: keep, x: drop }}
          />
        )}
      </Loaded>
    </div>
  );
}
