// The time range and the tracks that are selected. Both live in the URL, and filter every view.
import { useLayoutEffect, useState } from "preact/hooks";
import { navigate } from "../location";
import { formatRange, lengthOf, parseRange, type Range } from "./range";

const TYPED_RANGE = /^[\d.]*:[\d.]*$/;

export function selectedRange(state: URLSearchParams, elapsed_s: number): Range | undefined {
  return parseRange(state.get("time-filter"), elapsed_s);
}

/** The ends are rounded to about `step_s`. */
export function selectRange(range: Range | undefined, step_s = 0): void {
  const empty = !range || lengthOf(range) < step_s;
  navigate({ "time-filter": empty ? "" : formatRange(range, step_s), offset: undefined });
}

/** Whether two filters choose by the same key, as those of two threads do. */
export function sameKey(filter: string, other: string): boolean {
  return filter.split("=")[0] === other.split("=")[0];
}

/**
 * The filters after a click on a track, as in a list of files: `clicked` alone, or with Ctrl added
 * or taken away, or with Shift all of `stretch`. Filters by other keys stay.
 */
export function filtersAfterClick(
  filters: string[],
  clicked: string,
  stretch: string[],
  event: MouseEvent,
): string[] {
  const chosen = filters.includes(clicked);
  if (event.shiftKey) return [...new Set([...filters, ...stretch, clicked])];
  if (event.ctrlKey || event.metaKey) {
    return chosen ? filters.filter((filter) => filter !== clicked) : [...filters, clicked];
  }
  const others = filters.filter((filter) => !sameKey(filter, clicked));
  return chosen && others.length === filters.length - 1 ? others : [...others, clicked];
}

export function RangeInputs({ state, elapsed_s }: { state: URLSearchParams; elapsed_s: number }) {
  const text = state.get("time-filter") ?? ":";
  const [typed, setTyped] = useState(text);
  useLayoutEffect(() => setTyped(text), [text]);
  const [from = "", to = ""] = typed.split(":");
  const range = parseRange(typed, elapsed_s);
  const valid =
    typed === ":" || (TYPED_RANGE.test(typed) && range !== undefined && range.from_s < elapsed_s);
  const commit = (): void => {
    if (!valid || typed === text) return;
    navigate({ "time-filter": typed === ":" ? "" : typed, offset: undefined });
  };
  // Between the two fields, the range is only half typed.
  const onBlur = ({ currentTarget, relatedTarget }: FocusEvent): void => {
    if (!(currentTarget as Element).parentElement?.contains(relatedTarget as Node | null)) commit();
  };
  const field = (label: string, value: string, example: string, join: (end: string) => string) => (
    <input
      aria-label={label}
      aria-invalid={!valid}
      inputMode="decimal"
      placeholder={example}
      value={value}
      onInput={(event) => setTyped(join(event.currentTarget.value.replace(/[:\s]/g, "")))}
      onBlur={onBlur}
      onKeyDown={(event) => event.key === "Enter" && commit()}
    />
  );
  return (
    <span class="timeline-range">
      Range
      {field("From (s)", from, "0", (end) => `${end}:${to}`)}
      to
      {field("To (s)", to, elapsed_s.toFixed(3), (end) => `${from}:${end}`)}s
      {!valid && <em role="alert">Give rising times within the run</em>}
    </span>
  );
}
