// The choice, grouping, order and page of a report, which the URL holds.
import type { Parameters } from "../api/client";
import type { Catalog, Table, Topic } from "../api/types";
import { formatCount } from "../format";
import { navigate } from "../location";
import type { Sorting } from "./table";

export const PAGE_ROWS = 200;
const GROUPING_KEY_LIMIT = 3;
const UNSORTED: Parameters = {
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

export function sortBy(sorting: Sorting): void {
  navigate({ ...UNSORTED, ...sortParameter(sorting) });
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
