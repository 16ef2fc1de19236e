// One function, between those that call it and those that it calls.
import { useState } from "preact/hooks";
import { useQuery } from "../api/client";
import type { Calls, TreeNode } from "../api/types";
import { FunctionName, NARROW_BAR_WIDTH, Text, TimeBar, timeColumn } from "../components/cells";
import { chosenMeasure, type Measure, MeasureChoice } from "../components/controls";
import { Grid } from "../components/grid";
import { EmptyState, Loaded } from "../components/states";
import { Notes } from "../components/table";
import { formatAmount, formatCount, formatPercent, shareOf } from "../format";
import type { ViewProps } from "../view";
import { FunctionActions, filterWithin, showCalls, showSource } from "./function-actions";
import { FunctionList } from "./function-list";
import "./calls.css";

export function CallsView(props: ViewProps) {
  const { catalog, selection, state } = props;
  const measure = chosenMeasure(catalog, state);
  const query = {
    ...selection,
    measure: measure.name,
    function: state.get("function") ?? undefined,
  };
  const answer = useQuery<Calls>("calls", query);
  const focus = answer.data?.function ?? undefined;
  return (
    <div class="split">
      <FunctionList {...props} current={focus?.id} />
      <div class="view">
        <div class="toolbar">
          <MeasureChoice catalog={catalog} measure={measure} />
          <span class="spacer muted">Double-click a caller or a callee to move to it.</span>
          <FunctionActions node={focus} />
        </div>
        <Loaded answer={answer}>
          {(calls) =>
            focus ? (
              <>
                <Relatives
                  title="Callers"
                  nodes={calls.callers}
                  focus={focus}
                  calls={calls}
                  measure={measure}
                />
                <Focus node={focus} whole={calls.whole_s[measure.index] ?? 0} measure={measure} />
                <Relatives
                  title="Callees"
                  nodes={calls.callees}
                  focus={focus}
                  calls={calls}
                  measure={measure}
                />
              </>
            ) : (
              <EmptyState title="No time in this function">
                Choose another, widen the time range, or remove a filter.
              </EmptyState>
            )
          }
        </Loaded>
      </div>
    </div>
  );
}

function Focus({ node, whole, measure }: { node: TreeNode; whole: number; measure: Measure }) {
  const figure = (title: string, times: number[]) => {
    const value = times[measure.index] ?? 0;
    return (
      <span>
        <span class="muted">{title}</span> {formatAmount(value, measure.unit)} (
        {formatPercent(shareOf(value, whole))})
      </span>
    );
  };
  return (
    <div class="calls-focus">
      <h2 class="ellipsis">
        <FunctionName name={node.name} />
      </h2>
      <div>
        {figure(measure.totalTitle, node.total_s)}
        {figure(measure.selfTitle, node.self_s)}
        <span class="muted ellipsis">{node.module}</span>
      </div>
    </div>
  );
}

interface RelativesProps {
  title: "Callers" | "Callees";
  nodes: TreeNode[];
  focus: TreeNode;
  calls: Calls;
  measure: Measure;
}

function Relatives({ title, nodes: rows, focus, calls, measure }: RelativesProps) {
  const [cursor, setCursor] = useState<number>();
  const total = (node: TreeNode) => node.total_s[measure.index] ?? 0;
  const whole = calls.whole_s[measure.index] ?? 0;
  const more = title === "Callers" ? calls.more_callers : calls.more_callees;
  return (
    <section class={title === "Callers" ? "calls-callers" : "view"}>
      <Grid
        passive
        label={title}
        rows={rows}
        selected={rows.findIndex((node) => node.id === cursor)}
        onSelect={(index) => setCursor(rows[index]?.id)}
        onOpen={showCalls}
        keys={{ s: showSource, f: filterWithin }}
        columns={[
          { title, width: "minmax(200px, 1fr)", cell: (node) => <FunctionName name={node.name} /> },
          {
            title: measure.totalTitle,
            width: NARROW_BAR_WIDTH,
            number: true,
            cell: (node) => (
              <TimeBar
                unit={measure.unit}
                value={total(node)}
                whole={whole}
                longest={total(focus)}
              />
            ),
          },
          timeColumn(
            measure.selfTitle,
            rows,
            (node) => node.self_s[measure.index] ?? 0,
            measure.unit,
          ),
          {
            title: "Module",
            width: "minmax(100px, 18%)",
            cell: (node) => <Text text={node.module} muted />,
          },
        ]}
      />
      <Notes notes={more ? [`the ${formatCount(more)} smallest are not listed`] : []} />
      {!rows.length && (
        <p class="calls-none muted">
          {title === "Callers"
            ? "Stacks begin here."
            : "No sample fell in a function that it calls."}
        </p>
      )}
    </section>
  );
}
