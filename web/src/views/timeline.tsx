import type { Catalog } from "../api/types";
import { navigate } from "../location";
import { ThreadTimeline } from "../timeline/threads";
import type { ViewProps } from "../view";

/** Some imported files do not tell when their samples were taken. */
export function hasTimes(catalog: Catalog): boolean {
  return catalog.reports.some(({ name }) => name === "timeline");
}

export function TimelineView(props: ViewProps) {
  return (
    <section class="timeline view" aria-label="Timeline">
      <ThreadTimeline key={props.selection.result} {...props} wholePage />
      <p class="timeline-help">
        Drag to select a time range, and click threads to select them: both filter every view.
        Ctrl+wheel or + and − zoom; Shift+drag or ← and → pan.
      </p>
    </section>
  );
}

/** The strip below other views. */
export function TimelinePane(props: ViewProps) {
  const open = props.state.get("timeline") !== "closed";
  const toggle = (
    <button
      type="button"
      class="timeline-toggle"
      aria-expanded={open}
      // It is another element after the click, and the keyboard should not lose its place.
      onClick={({ currentTarget }) => {
        const pane = currentTarget.closest("section");
        navigate({ timeline: open ? "closed" : "" }, true);
        requestAnimationFrame(() => pane?.querySelector("button")?.focus());
      }}
    >
      Timeline
    </button>
  );
  return (
    <section class="timeline timeline-pane" aria-label="Timeline">
      {open ? (
        <ThreadTimeline key={props.selection.result} {...props}>
          {toggle}
        </ThreadTimeline>
      ) : (
        <div class="toolbar">{toggle}</div>
      )}
    </section>
  );
}
