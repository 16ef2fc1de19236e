// The reports `mpi-waits` and `mpi-pending`, in which a row opens the line that waited.
import { useEffect, useState } from "preact/hooks";
import { useQuery } from "../api/client";
import type { Row, Table } from "../api/types";
import { Pager, sortBy, sortingOf, sortParameter } from "../components/report-controls";
import { Loaded } from "../components/states";
import { cellOf, DataTable } from "../components/table";
import type { ViewProps } from "../view";
import { openCallSite } from "./kinds";
import "./mpi.css";

const MEANINGS: Record<string, string> = {
  "Late Sender": "A receive waited for a message that had not been sent yet.",
  "Late Receiver": "A send waited until its receive was posted.",
  "Wait at Barrier": "Ranks waited in a barrier for the last to enter it.",
  "Wait at NxN": "Ranks waited in an all-to-all collective for the last to enter it.",
  "Late Broadcast": "Ranks waited for the root to enter a one-to-all collective.",
  "Early Reduce": "The root waited for the others to enter an all-to-one collective.",
};

export function WaitsView({ catalog, selection, state }: ViewProps) {
  const offset = Number(state.get("offset")) || 0;
  const sorting = sortingOf(state);
  const answer = useQuery<Table>("report", {
    ...selection,
    ...sortParameter(sorting),
    report: "mpi-waits",
    offset,
  });
  const asksPending = answer.data && catalog.reports.some(({ name }) => name === "mpi-pending");
  const pending = useQuery<Table>(asksPending ? "report" : null, {
    ...selection,
    report: "mpi-pending",
  }).data;
  const [selected, setSelected] = useState(0);
  useEffect(() => setSelected(0), [answer.data]);
  const current = answer.data?.rows[selected];
  const pattern = answer.data && current && String(cellOf(answer.data, current, "Pattern"));
  const open = (row?: Row) => row && openCallSite(row);
  return (
    <div class="view">
      {!!pending?.rows.length && (
        <section class="mpi-pending">
          <div class="toolbar">
            <h2 class="danger">Unfinished at the end</h2>
            <span class="muted">Calls in which ranks stood, and messages without a partner.</span>
          </div>
          <DataTable table={pending} label="Unfinished calls" onOpen={open} />
        </section>
      )}
      <div class="toolbar">
        <h2>{pattern}</h2>
        <span class="muted">{pattern && MEANINGS[pattern]}</span>
        <span class="spacer" />
        <button
          type="button"
          title="Open at the line that waited (Enter)"
          disabled={!current?.source_object}
          onClick={() => open(current)}
        >
          Open source
        </button>
      </div>
      <Loaded answer={answer}>
        {(table) => (
          <DataTable
            table={table}
            label="MPI waits"
            footer={(offset > 0 || table.has_more) && <Pager table={table} offset={offset} />}
            sorting={sorting}
            onSort={sortBy}
            selected={selected}
            onSelect={setSelected}
            onOpen={open}
          />
        )}
      </Loaded>
    </div>
  );
}
