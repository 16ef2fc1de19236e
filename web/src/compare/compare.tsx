// The open result beside another: any report as a table, or the call trees as one flame graph.
import { useQuery } from "../api/client";
import type { Flame, ResultList, Table } from "../api/types";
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
import { EmptyState, Loaded } from "../components/states";
import { DataTable } from "../components/table";
import { WholeFlame } from "../flame/whole";
import { navigate } from "../location";
import type { ViewProps } from "../view";

export function CompareView(props: ViewProps) {
  const { catalog, state } = props;
  const baseline = state.get("baseline") ?? "";
  const result = state.get("result") ?? "";
  const asFlame = state.get("show") === "flame";
  const name = state.get("report") ?? "hotspots";
  const reports = catalog.reports.filter(({ compares }) => compares);
  return (
    <div class="view">
      <div class="toolbar">
        <BaselineChoice baseline={baseline} result={result} />
        <span class="muted">Result 2</span>
        <span>{result}</span>
        <button
          type="button"
          disabled={!baseline}
          onClick={() => navigate({ result: baseline, baseline: result, path: undefined })}
        >
          Swap
        </button>
        <label>
          Show
          <select
            value={asFlame ? "flame" : ""}
            onChange={(event) => navigate({ show: event.currentTarget.value })}
          >
            <option value="">table</option>
            <option value="flame">flame graph</option>
          </select>
        </label>
        {!asFlame && (
          <>
            <ReportChoice reports={reports} name={name} />
            {reports.find((each) => each.name === name)?.takes_group_by && (
              <Grouping catalog={catalog} keys={state.get("group-by")?.split(",") ?? []} />
            )}
            <AllColumns state={state} />
          </>
        )}
      </div>
      {!baseline && (
        <EmptyState title="Choose a result to compare with">
          Result 1 is the run before a change, and the open result the one after it.
        </EmptyState>
      )}
      {baseline && (asFlame ? <ComparedFlame {...props} /> : <ComparedTable {...props} />)}
    </div>
  );
}

function BaselineChoice({ baseline, result }: { baseline: string; result: string }) {
  const listed = useQuery<ResultList>("results", {}).data?.results ?? [];
  const others = listed.filter(({ name, state }) => name !== result && state !== "unreadable");
  const names = new Set([baseline, ...others.map(({ name }) => name)].filter(Boolean));
  return (
    <label>
      Result 1
      <select
        value={baseline}
        onChange={(event) =>
          navigate({ baseline: event.currentTarget.value, path: undefined, offset: undefined })
        }
      >
        <option value="">none</option>
        {[...names].map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

function ComparedTable({ catalog, selection, state }: ViewProps) {
  const name = state.get("report") ?? "hotspots";
  const sorts = catalog.reports.find((each) => each.name === name)?.takes_sort;
  const sorting = sortingOf(state);
  const offset = Number(state.get("offset")) || 0;
  const answer = useQuery<Table>("compare", {
    ...selection,
    ...sortParameter(sorting),
    baseline: state.getAll("baseline"),
    report: name,
    "group-by": state.getAll("group-by"),
    offset,
    limit: PAGE_ROWS,
  });
  return (
    <Loaded answer={answer}>
      {(table) => (
        <DataTable
          table={table}
          label={`Comparison of ${name}`}
          details={state.has("columns")}
          sorting={sorting}
          footer={(offset > 0 || table.has_more) && <Pager table={table} offset={offset} />}
          onSort={sorts ? sortBy : undefined}
        />
      )}
    </Loaded>
  );
}

function ComparedFlame({ selection, state }: ViewProps) {
  const baseline = state.getAll("baseline");
  const answer = useQuery<Flame>("compare-flame", { ...selection, baseline });
  return <Loaded answer={answer}>{(flame) => <WholeFlame whole={flame} state={state} />}</Loaded>;
}
