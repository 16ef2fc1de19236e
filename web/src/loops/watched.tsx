// The rows of a report on watched loops, above the chosen loop's details and code.

import type { ComponentChildren } from "preact";
import type { Row, Table } from "../api/types";
import { useSettled } from "../components/controls";
import { Grid, type GridColumn } from "../components/grid";
import { Notes } from "../components/table";
import { navigate } from "../location";
import type { ViewProps } from "../view";
import { textOf } from "./columns";
import { LoopListings, LoopReport } from "./parts";

interface Layout {
  report: string;
  label: string;
  columns: (table: Table, loops: Row[]) => GridColumn<Row>[];
  details: (table: Table, loop: Row) => ComponentChildren;
}

export function WatchedLoops({ layout, ...props }: ViewProps & { layout: Layout }) {
  return (
    <LoopReport query={{ ...props.selection, report: layout.report }}>
      {(table) => <Loops {...props} layout={layout} table={table} />}
    </LoopReport>
  );
}

function Loops({ table, layout, ...props }: ViewProps & { table: Table; layout: Layout }) {
  const { state } = props;
  const loops = table.rows.filter((row) => !row.depth);
  const idOf = (row: Row | undefined) => (row ? textOf(table, row, "ID") : "");
  const find = (id: string | null) => loops.find((row) => id && idOf(row) === id) ?? loops[0];
  const [id, setId] = useSettled(state, "loop");
  const loop = find(id);
  const settled = idOf(find(state.get("loop")));
  return (
    <>
      <div class="view loop-table">
        <Grid
          label={layout.label}
          rows={loops}
          columns={layout.columns(table, loops)}
          selected={loop ? loops.indexOf(loop) : -1}
          onSelect={(index) => {
            setId(idOf(loops[index]));
            if (state.has("line")) navigate({ line: undefined }, true);
          }}
        />
        <Notes notes={table.notes} />
      </div>
      <section class="loop-details" aria-label="Chosen loop">
        {loop && layout.details(table, loop)}
      </section>
      {settled && <LoopListings {...props} id={settled} />}
    </>
  );
}
