import { useLayoutEffect, useRef } from "preact/hooks";
import { CloseButton, Dialog } from "./dialog";

const SHORTCUTS: Record<string, [keys: string, effect: string][]> = {
  Everywhere: [
    ["1 … 8", "Go to a tab"],
    ["/", "Search"],
    ["G", "Move the focus to the table"],
    ["U", "Remove all filters"],
    ["?", "Show this help"],
  ],
  "Tables and trees": [
    ["↑ ↓ Home End", "Move between rows"],
    ["→ ←", "Expand, collapse"],
    ["H", "Expand the hot path"],
    ["Enter", "Open the source at the hottest line"],
    ["C", "Show callers and callees"],
    ["F", "Filter in the row"],
    ["X", "Filter out a report's row"],
  ],
  "Callers and callees": [
    ["Enter", "Move to the caller or callee"],
    ["S", "Open its source"],
  ],
  Source: [["N P", "Next and previous hot line"]],
  "Flame graph": [
    ["↑ ↓ ← →", "Move between frames"],
    ["Enter", "Zoom in"],
    ["Backspace Esc", "Zoom out, reset"],
    ["Shift+Enter", "Open the source"],
  ],
  Timeline: [
    ["+ − 0", "Zoom in, out, whole run"],
    ["← →", "Pan"],
    ["Enter Esc", "Select what is shown, clear"],
  ],
  "Message matrix": [
    ["↑ ↓ ← →", "Move between cells"],
    ["Enter", "Zoom in"],
    ["Backspace Esc", "Zoom out, all ranks"],
  ],
};

/** Keys that work wherever nothing is being typed, from the moment that the view is drawn. */
export function useShortcuts(actions: Record<string, () => void>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    const handle = (event: KeyboardEvent): void => {
      const action = latest.current[event.key];
      const typing =
        event.target instanceof Element &&
        event.target.closest("input:not([type=checkbox]), select, textarea, dialog");
      if (!action || typing || event.defaultPrevented) return;
      if (event.ctrlKey || event.altKey || event.metaKey) return;
      event.preventDefault();
      action();
    };
    window.addEventListener("keydown", handle);
    return () => window.removeEventListener("keydown", handle);
  }, []);
}

export function ShortcutHelp({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <div class="shortcuts">
        {Object.entries(SHORTCUTS).map(([title, rows]) => (
          <section key={title}>
            <h2>{title}</h2>
            <dl>
              {rows.map(([keys, effect]) => (
                <div key={keys}>
                  <dt>{effect}</dt>
                  <dd>
                    {keys.split(" ").map((key) => (key === "…" ? key : <kbd key={key}>{key}</kbd>))}
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
      <div class="actions">
        <CloseButton>Close</CloseButton>
      </div>
    </Dialog>
  );
}
