// Any report of the command line, as a table.
import { useEffect, useState } from "preact/hooks";
import { type Parameters, useQuery } from "../api/client";
import type { Catalog, Row, Table, Topic } from "../api/types";
import { Loaded } from "../components/states";
import { DataTable, type Sorting } from "../components/table";
import { addFilters, narrowTo } from "../filters";
import { formatCount } from "../format";
import { navigate, openSource } from "../location";
import { rowFilters, sourceObjectOf } from "./row-filters";
import type { ViewProps } from "./view";

export const PAGE_ROWS = 200;
const GROUPING_KEY_LIMIT = 3;
export const UNSORTED: Parameters = {
  "sort-desc": undefined,
  "sort-asc": undefined,
  offset: undefined,
};

export function sortingOf(state: URLSearchParams): Sorting | undefined {
  const title = state.get("sort-desc") ?? state.get("sort-asc");
  return title ? { title, descending: state.has("sort-desc") } : undefined;
}

export function sortParameter(sorting: Sorting | undefined): Parameters {
  return sorting ? { [sorting.descending ? "sort-desc" : "sort-asc"]: sorting.title } : {};
}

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
            onSort={
              report?.takes_sort
                ? (next) => navigate({ ...UNSORTED, ...sortParameter(next) })
                : undefined
            }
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

export function AllColumns({ state }: { state: URLSearchParams }) {
  return (
    <label>
      <input
        type="checkbox"
        checked={state.has("columns")}
        onChange={(event) => navigate({ columns: event.currentTarget.checked ? "all" : "" }, true)}
      />
      All columns
    </label>
  );
}

export function ReportChoice({ reports, name }: { reports: Topic[]; name: string }) {
  return (
    <label>
      Report
      <select
        value={name}
        onChange={(event) =>
          navigate({ ...UNSORTED, report: event.currentTarget.value, "group-by": undefined })
        }
      >
        {reports.map((report) => (
          <option key={report.name} value={report.name} title={report.description}>
            {report.name}
          </option>
        ))}
      </select>
    </label>
  );
}

/** A choice for each key, and an empty one that adds a key. */
export function Grouping({ catalog, keys }: { catalog: Catalog; keys: string[] }) {
  const choose = (place: number, key: string): void => {
    const next = [...keys.slice(0, place), key, ...keys.slice(place + 1)];
    navigate({ ...UNSORTED, "group-by": next.filter(Boolean).join() });
  };
  const places = keys.length < GROUPING_KEY_LIMIT ? [...keys, ""] : keys;
  return places.map((chosen, place) => (
    <label key={place}>
      {place ? "then by" : "Group by"}
      <select value={chosen} onChange={(event) => choose(place, event.currentTarget.value)}>
        <option value="">{place ? "nothing" : "default"}</option>
        {catalog.keys
          .filter(({ name }) => name === chosen || !keys.includes(name))
          .map(({ name, description }) => (
            <option key={name} value={name} title={description}>
              {name}
            </option>
          ))}
      </select>
    </label>
  ));
}

export function Pager({ table, offset }: { table: Table; offset: number }) {
  const end = offset + table.rows.length;
  return (
    <nav class="actions" aria-label="Pages">
      <span class="spacer">
        {table.rows.length > 0 && `Rows ${formatCount(offset + 1)} to ${formatCount(end)}`}
      </span>
      <button
        type="button"
        disabled={!offset}
        onClick={() => navigate({ offset: Math.max(0, offset - PAGE_ROWS) || undefined })}
      >
        Previous
      </button>
      <button type="button" disabled={!table.has_more} onClick={() => navigate({ offset: end })}>
        Next
      </button>
    </nav>
  );
}
