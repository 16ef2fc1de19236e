// The loops of the survey, above the chosen one's verdict, source and instructions.

import { useState } from "preact/hooks";
import type { Row, Table } from "../api/types";
import { useSettled } from "../components/controls";
import { Grid } from "../components/grid";
import { sortBy, sortingOf, sortParameter } from "../components/report-controls";
import { Notes } from "../components/table";
import { narrowTo } from "../filters";
import { asSentence } from "../format";
import { navigate } from "../location";
import type { ViewProps } from "../view";
import { loopColumns, textOf } from "./columns";
import { LoopFacts, LoopListings, LoopReport } from "./parts";

const USUAL_SORTING = { title: "Self Time", descending: true };

export function LoopsView(props: ViewProps) {
  const sorting = sortParameter(sortingOf(props.state));
  return (
    <LoopReport query={{ ...props.selection, ...sorting, report: "survey" }}>
      {(table) => <Loops {...props} table={table} />}
    </LoopReport>
  );
}

function Loops({ table, ...props }: ViewProps & { table: Table }) {
  const { state } = props;
  const idOf = (row: Row | undefined) => (row ? textOf(table, row, "ID") : "");
  const placeOf = (id: string) =>
    Math.max(
      0,
      table.rows.findIndex((row) => idOf(row) === id),
    );
  const [id, setId] = useSettled(state, "loop");
  // How far the cursor is below the loop's own row, among its versions.
  const [version, setVersion] = useState({ id: "", below: 0 });
  const selected = placeOf(id) + (version.id === id ? version.below : 0);
  const select = (index: number): void => {
    const next = idOf(table.rows[index]);
    setVersion({ id: next, below: index - placeOf(next) });
    setId(next);
    if (state.has("line")) navigate({ line: undefined }, true);
  };
  const keep = (row: Row) => narrowTo([`within-loop=${idOf(row)}`]);
  const loop = table.rows[placeOf(id)];
  const row = table.rows[selected];
  return (
    <>
      <div class="view loop-table">
        <Grid
          label="Loops"
          rows={table.rows}
          columns={loopColumns(table, sortingOf(state) ?? USUAL_SORTING, sortBy)}
          selected={selected}
          onSelect={select}
          keys={{ f: keep }}
        />
        <Notes notes={table.notes} />
      </div>
      {loop && row && (
        <section class="loop-details" aria-label="Chosen loop">
          <Verdict table={table} loop={loop} version={row} />
          <button
            type="button"
            title="Keep the time in the loop and its callees, in every view (F)"
            onClick={() => keep(loop)}
          >
            Filter in
          </button>
        </section>
      )}
      <LoopListings {...props} id={idOf(table.rows[placeOf(state.get("loop") ?? "")])} />
    </>
  );
}

function Verdict({ table, loop, version }: { table: Table; loop: Row; version: Row }) {
  const gain = textOf(table, version, "Compiler Estimated Gain");
  const traits = ["Element Types", "Transformations", "Traits"].map((title) =>
    textOf(table, version, title),
  );
  const why = textOf(table, loop, "Why No Vectorization");
  const facts: [string, string][] = [
    ["Why not vectorized", why && asSentence(why)],
    ["Remedy", textOf(table, loop, "Remedy")],
    ["Compiler's estimated gain", gain && `${gain}×`],
    ["Traits", traits.filter(Boolean).join("; ")],
    ["Module", textOf(table, loop, "Module")],
  ];
  return <LoopFacts facts={facts} />;
}
