// The rows of a report on watched loops, above the chosen loop's details and code.
import type { ComponentChildren } from "preact";
import type { Row, Table } from "../api/types";
import { useSettled } from "../components/controls";
import { Grid, type GridColumn } from "../components/grid";
import { Prose } from "../components/prose";
import { EmptyState, Loaded } from "../components/states";
import { Notes } from "../components/table";
import { asSentence } from "../format";
import { navigate } from "../location";
import { useListing } from "../views/source/listing";
import type { ViewProps } from "../views/view";
import { textOf } from "./columns";
import { Code } from "./loops";
import "./loops.css";

interface Layout {
  report: string;
  label: string;
  columns: (table: Table, loops: Row[]) => GridColumn<Row>[];
  details: (table: Table, loop: Row) => ComponentChildren;
}

export function WatchedLoops({ layout, ...props }: ViewProps & { layout: Layout }) {
  const answer = useListing({ ...props.selection, report: layout.report });
  return (
    <div class="view">
      <Loaded answer={answer}>
        {(table) =>
          table.rows.length ? (
            <Loops {...props} layout={layout} table={table} />
          ) : (
            <EmptyState title="No loops">{table.notes.map(asSentence).join(" ")}</EmptyState>
          )
        }
      </Loaded>
    </div>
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
      {settled && <Code {...props} id={settled} />}
    </>
  );
}

/** Leaves out those with no value. */
export function LoopFacts({ facts }: { facts: [string, ComponentChildren][] }) {
  return (
    <dl class="loop-verdict">
      {facts.map(
        ([label, value]) =>
          value && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{typeof value === "string" ? <Prose text={value} /> : value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
