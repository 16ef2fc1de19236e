// The functions by their total time, from which the view of callers and callees takes its own.
import { useQuery } from "../api/client";
import type { Tree, TreeNode } from "../api/types";
import { barColumn, FunctionName } from "../components/cells";
import { chosenMeasure, SearchBox, useSettled } from "../components/controls";
import { Grid } from "../components/grid";
import { EmptyState, Loaded } from "../components/states";
import { Notes } from "../components/table";
import { formatCount } from "../format";
import { filterWithin, showSource } from "./function-actions";
import type { ViewProps } from "./view";

export function FunctionList({
  catalog,
  selection,
  state,
  current,
}: ViewProps & { current: number | undefined }) {
  const measure = chosenMeasure(catalog, state);
  const search = state.get("search") ?? "";
  const answer = useQuery<Tree>("tree", {
    ...selection,
    direction: "bottom-up",
    sort: "total",
    measure: measure.name,
    search,
  });
  const [cursor, setCursor] = useSettled(state, "function");
  const total = (node: TreeNode) => node.total_s[measure.index] ?? 0;
  return (
    <div class="view function-list">
      <div class="toolbar">
        <SearchBox state={state} label="Search functions" />
      </div>
      <Loaded answer={answer}>
        {({ nodes, whole_s, more }) =>
          nodes.length ? (
            <>
              <Grid
                label="Functions"
                rows={nodes}
                selected={nodes.findIndex(
                  (node) => node.id === (cursor ? Number(cursor) : current),
                )}
                onSelect={(index) => setCursor(nodes[index]?.id.toString())}
                onOpen={showSource}
                keys={{ f: filterWithin }}
                columns={[
                  {
                    title: "Function",
                    width: "minmax(140px, 1fr)",
                    cell: (node) => <FunctionName name={node.name} />,
                  },
                  {
                    ...barColumn(measure.totalTitle, nodes, total, whole_s[measure.index] ?? 0),
                    width: "160px",
                  },
                ]}
              />
              <Notes notes={more ? [`search finds the other ${formatCount(more)}`] : []} />
            </>
          ) : (
            <EmptyState title="No function matches" />
          )
        }
      </Loaded>
    </div>
  );
}
