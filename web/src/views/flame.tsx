import { useQuery } from "../api/client";
import type { Flame } from "../api/types";
import { chosenMeasure, MeasureChoice } from "../components/controls";
import { EmptyState, Loaded } from "../components/states";
import { FlameSearch } from "../flame/controls";
import { FlameGraph } from "../flame/graph";
import { navigate, openSource } from "../location";
import type { ViewProps } from "../view";

export function FlameView({ catalog, selection, state }: ViewProps) {
  const path = state.get("path") ?? "";
  const search = state.get("search") ?? "";
  const measure = chosenMeasure(catalog, state);
  const answer = useQuery<Flame>("flame", { ...selection, path, measure: measure.name, search });
  const zoom = (ids: number[]): void => navigate({ path: ids.join(",") });
  const remedy = path
    ? "Reset the zoom, or widen the selection."
    : "Widen the selection, or collect a longer run.";
  return (
    <section class="view" aria-busy={answer.loading}>
      <div class="toolbar">
        <MeasureChoice catalog={catalog} measure={measure} />
        <FlameSearch state={state} found={answer.loading ? undefined : answer.data} />
        <span class="spacer" />
        <button type="button" disabled={!path} onClick={() => zoom([])}>
          Reset zoom
        </button>
      </div>
      <Loaded answer={answer}>
        {(flame) =>
          flame.total_s[0] ? (
            <FlameGraph flame={flame} search={search} onZoom={zoom} onOpen={openSource} />
          ) : (
            <EmptyState title={`No ${measure.selfTitle} here`}>{remedy}</EmptyState>
          )
        }
      </Loaded>
    </section>
  );
}
