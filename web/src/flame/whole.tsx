// A flame graph that was given whole, and is zoomed and searched without the server.
import { useMemo } from "preact/hooks";
import type { Flame } from "../api/types";
import { EmptyState } from "../components/states";
import { navigate } from "../location";
import { FlameSearch } from "./controls";
import { FlameGraph } from "./graph";
import { matchedSeconds, zoomFlame } from "./query";

export function WholeFlame({ whole, state }: { whole: Flame; state: URLSearchParams }) {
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
