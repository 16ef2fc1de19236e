// What the tabs about loops are made of.
import type { ComponentChildren } from "preact";
import { type Parameters, useQuery } from "../api/client";
import type { LoopCode } from "../api/loops";
import type { Table } from "../api/types";
import { useWholeReport } from "../api/whole-report";
import { Prose } from "../components/prose";
import { EmptyState, Loaded } from "../components/states";
import { asSentence } from "../format";
import { Listings } from "../source/source";
import type { ViewProps } from "../view";
import "./loops.css";

/** Shows what `children` makes of a report on loops, or why it has none. */
export function LoopReport(props: {
  query: Parameters;
  children: (table: Table) => ComponentChildren;
}) {
  const answer = useWholeReport(props.query);
  return (
    <div class="view">
      <Loaded answer={answer}>
        {(table) =>
          table.rows.length ? (
            props.children(table)
          ) : (
            <EmptyState title="No loops">{table.notes.map(asSentence).join(" ")}</EmptyState>
          )
        }
      </Loaded>
    </div>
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

export function LoopListings({ id, ...props }: ViewProps & { id: string }) {
  const answer = useQuery<LoopCode>("loop", { ...props.selection, loop: id });
  return (
    <Loaded answer={answer}>
      {(loop) => (
        <Listings {...props} key={loop.id} sourceObject={loop.source_object ?? ""} loop={loop} />
      )}
    </Loaded>
  );
}
