// One result: its tabs, its filters and the chosen view.

import { useRef } from "preact/hooks";
import { type Parameters, useQuery } from "../api/client";
import type { Catalog } from "../api/types";
import { ErrorState, Loading } from "../components/states";
import { navigate, selectionOf } from "../location";
import { hasTimes, TimelinePane } from "../views/timeline";
import { VIEWS, type View } from "../views/views";
import { FilterBar } from "./filter-bar";
import { useShortcuts } from "./shortcuts";
import { focusTab, Tabs } from "./tabs";

export function ResultPage({ state }: { state: URLSearchParams }) {
  const selection = selectionOf(state);
  const { data: catalog, error } = useQuery<Catalog>("catalog", { result: selection.result });
  const views = VIEWS.filter(({ applies }) => !applies || (catalog && applies(catalog)));
  const view = views.find(({ name }) => name === state.get("view")) ?? VIEWS[0];
  if (error) {
    return (
      <ErrorState error={error}>
        <a href="#view=results">Back to the results</a>
      </ErrorState>
    );
  }
  if (!catalog) return <Loading />;
  const props = { catalog, selection, state };
  return (
    <>
      <ViewTabs views={views} current={view} state={state} />
      <FilterBar catalog={catalog} state={state} />
      <div class="panel" id="panel" role="tabpanel" aria-labelledby={`tab-${view.name}`}>
        <view.component key={view.name} {...props} />
      </div>
      {view.withTimeline && hasTimes(catalog) && <TimelinePane {...props} />}
    </>
  );
}

function ViewTabs({
  views,
  current,
  state,
}: {
  views: View[];
  current: View;
  state: URLSearchParams;
}) {
  // A tab is found again as it was left, though the URL holds only the present one's state.
  const left = useRef(new Map<View, Parameters>()).current;
  left.set(
    current,
    Object.fromEntries((current.own ?? []).map((name) => [name, state.getAll(name)])),
  );
  const go = (view: View): void => {
    const cleared = Object.fromEntries(
      views.flatMap(({ own }) => own ?? []).map((name) => [name, ""]),
    );
    if (view !== current) navigate({ view: view.name, ...cleared, ...left.get(view) });
  };
  const jumpTo = (view: View) => (): void => {
    go(view);
    focusTab(view);
  };
  useShortcuts(Object.fromEntries(views.map((view, index) => [index + 1, jumpTo(view)])));
  return <Tabs tabs={views} current={current} onChoose={go} />;
}
