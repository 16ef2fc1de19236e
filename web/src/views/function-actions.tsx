// What can be done with the function under the cursor, by button or by key.
import type { TreeNode } from "../api/types";
import { functionOf, narrowTo } from "../filters";
import { navigate, openSource } from "../location";

export function showSource(node: TreeNode): void {
  if (node.loop) navigate({ view: "loops", loop: node.loop, line: undefined });
  else if (node.source_object) openSource(node.source_object);
}

export function showCalls(node: TreeNode): void {
  if (node.loop === undefined) navigate({ view: "calls", function: node.id, search: undefined });
}

export function filterWithin(node: TreeNode): void {
  if (node.loop !== undefined) narrowTo([`within-loop=${node.loop || node.name}`]);
  else narrowTo([`within=${node.source_object ? functionOf(node.source_object) : node.name}`]);
}

export function FunctionActions({ node, calls }: { node: TreeNode | undefined; calls?: boolean }) {
  return (
    <div class="actions">
      <button
        type="button"
        title="Open at the hottest line (Enter)"
        disabled={!node?.source_object && !node?.loop}
        onClick={() => node && showSource(node)}
      >
        Open source
      </button>
      {calls && (
        <button
          type="button"
          title="Show its callers and callees (C)"
          disabled={!node || node.loop !== undefined}
          onClick={() => node && showCalls(node)}
        >
          Show callers
        </button>
      )}
      <button
        type="button"
        title="Keep the time in it and its callees, in every view (F)"
        disabled={!node}
        onClick={() => node && filterWithin(node)}
      >
        Filter in
      </button>
    </div>
  );
}
