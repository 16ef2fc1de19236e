import { useQuery } from "../api/client";
import type { Flame } from "../api/types";
import { useSettled } from "../canvas/settled";
import { FlameSearch } from "../flame/controls";
import { FlameGraph } from "../flame/graph";
import { navigate, openSource } from "../location";
import type { ViewProps } from "./view";

export function FlameView({ catalog, selection, state }: ViewProps) {
  const path = state.get("flame-path") ?? "";
  const search = state.get("flame-search") ?? "";
  const measure =
    catalog.measures.find(({ name }) => name === state.get("measure")) ?? catalog.measures[0];
  const asked = useSettled(search, 150);
  const query = { ...selection, path, measure: measure?.name, search: asked };
  const { data, error, loading } = useQuery<Flame>("flame", query);
  const zoom = (ids: number[]): void => navigate({ "flame-path": ids.join(",") });
  const empty = data && !data.total_s[0];

  return (
    <section class="flame-view" aria-busy={loading}>
      <div class="canvas-toolbar">
        {catalog.measures.length > 1 && (
          <label>
            Measure
            <select
              value={measure?.name}
              onChange={(event) => navigate({ measure: event.currentTarget.value })}
            >
              {catalog.measures.map(({ name, description }) => (
                <option key={name} value={name}>
                  {description}
                </option>
              ))}
            </select>
          </label>
        )}
        <FlameSearch
          search={search}
          onSearch={(text) => navigate({ "flame-search": text }, true)}
          found={loading || asked !== search ? undefined : data}
        />
        {path && (
          <button type="button" onClick={() => zoom([])}>
            Reset zoom
          </button>
        )}
      </div>
      {error && (
        <p class="canvas-message" role="alert">
          {error}
        </p>
      )}
      {!data && !error && <p class="canvas-message">Loading…</p>}
      {empty && (
        <p class="canvas-message">
          There is no {measure?.description} here.{" "}
          {path ? "Reset the zoom" : "Choose another measure"}, or widen the selection.
        </p>
      )}
      {data && !empty && (
        <FlameGraph flame={data} search={search} onZoom={zoom} onOpen={openSource} />
      )}
    </section>
  );
}
