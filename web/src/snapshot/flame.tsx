import { useMemo } from "preact/hooks";
import type { Flame } from "../api/types";
import { EmptyState } from "../components/states";
import { FlameSearch } from "../flame/controls";
import { FlameGraph } from "../flame/graph";
import { navigate } from "../location";
import { matchedSeconds, zoomFlame } from "./flame-query";

export function SnapshotFlame({ whole, state }: { whole: Flame; state: URLSearchParams }) {
  const path = state.get("path") ?? "";
  const search = state.get("search") ?? "";
  const flame = useMemo(() => zoomFlame(whole, path.split(",").map(Number)), [whole, path]);
  if (!whole.whole_s) return <EmptyState title="No CPU time was recorded here" />;
  const found = {
    matched_s: matchedSeconds(flame, search),
    whole_s: whole.whole_s,
    unit: whole.unit,
    least: true,
  };
  return (
    <section class="view">
      <div class="toolbar">
        <FlameSearch state={state} found={found} />
        <span class="spacer" />
        <span class="muted">
          {whole.baseline_s
            ? "Widths are the CPU time of result 2. Frames that it lacks are in the top-down table."
            : "CPU time. The narrowest frames are not in this file."}
        </span>
      </div>
      <FlameGraph
        flame={flame}
        search={search}
        onZoom={(ids) => navigate({ path: ids.join(",") })}
      />
    </section>
  );
}
