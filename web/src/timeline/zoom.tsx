// Which stretch of the run a plot shows. The URL has it as `zoom=FROM:TO`.
import { useEffect, useMemo, useState } from "preact/hooks";
import { clamp } from "../canvas/canvas";
import { navigate } from "../location";
import { formatRange, lengthOf, parseRange, type Range } from "./range";

const SHORTEST_S = 1e-5;
const SETTLE_MS = 120;

export interface Zoom {
  visible: Range;
  /** What to ask the server for. It follows `visible` when a gesture pauses. */
  settled: Range;
  whole: boolean;
  show(range: Range): void;
  reset(): void;
  /** A factor below 1 zooms in. The time at `anchor`, a share of the width, stays in its place. */
  scale(factor: number, anchor?: number): void;
  /** By a share of the width. */
  pan(distance: number): void;
}

function confine(range: Range, run_s: number): Range {
  const length_s = Math.max(lengthOf(range), SHORTEST_S);
  if (length_s > 0.999 * run_s) return { from_s: 0, to_s: run_s };
  const from_s = clamp(range.from_s, 0, run_s - length_s);
  return { from_s, to_s: from_s + length_s };
}

export function useZoom(state: URLSearchParams, elapsed_s: number): Zoom {
  const run_s = Math.max(elapsed_s, SHORTEST_S);
  const all = { from_s: 0, to_s: run_s };
  const text = state.get("zoom");
  const settled = useMemo(() => confine(parseRange(text, run_s) ?? all, run_s), [text, run_s]);
  const [moving, setMoving] = useState<Range>();
  useEffect(() => {
    if (!moving) return;
    const timer = setTimeout(() => {
      const length_s = lengthOf(moving);
      navigate({ zoom: length_s < run_s ? formatRange(moving, length_s / 1e4) : "" }, true);
      setMoving(undefined);
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [moving, run_s]);

  const visible = moving ?? settled;
  const change = (next: (range: Range) => Range): void =>
    setMoving((range) => confine(next(range ?? settled), run_s));
  return {
    visible,
    settled,
    whole: lengthOf(visible) >= run_s,
    show: (range) => change(() => range),
    reset: () => change(() => all),
    scale: (factor, anchor = 0.5) =>
      change((range) => {
        const length_s = Math.max(lengthOf(range) * factor, SHORTEST_S);
        const from_s = range.from_s + anchor * (lengthOf(range) - length_s);
        return { from_s, to_s: from_s + length_s };
      }),
    pan: (distance) =>
      change((range) => {
        const shift_s = distance * lengthOf(range);
        return { from_s: range.from_s + shift_s, to_s: range.to_s + shift_s };
      }),
  };
}

/** Whether the key was one of the zoom's. */
export function zoomByKey(zoom: Zoom, key: string): boolean {
  if (key === "+" || key === "=") zoom.scale(0.5);
  else if (key === "-") zoom.scale(2);
  else if (key === "0") zoom.reset();
  else if (key === "ArrowLeft") zoom.pan(-0.2);
  else if (key === "ArrowRight") zoom.pan(0.2);
  else return false;
  return true;
}

/** Ctrl or a pinch zooms, and Shift or a sideways swipe pans. A plain turn is left to scroll. */
export function zoomByWheel(zoom: Zoom, event: WheelEvent, x: number, width: number): void {
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
  const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
  const turn = (sideways ? event.deltaX : event.deltaY) * unit;
  if (event.ctrlKey || event.metaKey) zoom.scale(2 ** (clamp(turn, -50, 50) / 80), x / width);
  else if (sideways || event.shiftKey) zoom.pan(turn / width);
  else return;
  event.preventDefault();
}

export function ZoomButtons({ zoom, selected }: { zoom: Zoom; selected: Range | undefined }) {
  return (
    <span class="timeline-buttons">
      <button
        type="button"
        aria-label="Zoom in"
        title="Zoom in (+, or Ctrl+wheel)"
        onClick={() => zoom.scale(0.5)}
      >
        +
      </button>
      <button
        type="button"
        aria-label="Zoom out"
        title="Zoom out (−)"
        disabled={zoom.whole}
        onClick={() => zoom.scale(2)}
      >
        −
      </button>
      <button type="button" disabled={!selected} onClick={() => selected && zoom.show(selected)}>
        Zoom to range
      </button>
      <button type="button" disabled={zoom.whole} onClick={zoom.reset}>
        Whole run
      </button>
    </span>
  );
}
