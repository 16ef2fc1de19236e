// Stretches of time, in seconds from the start of the run.
import { clamp } from "../canvas/canvas";

export interface Range {
  from_s: number;
  to_s: number;
}

export function lengthOf(range: Range): number {
  return range.to_s - range.from_s;
}

/** Reads "FROM:TO", of which either may be empty. */
export function parseRange(text: string | null, elapsed_s: number): Range | undefined {
  const [from, to] = text?.split(":") ?? [];
  const range = { from_s: Number(from), to_s: to === "" ? elapsed_s : Number(to) };
  return range.from_s >= 0 && range.to_s > range.from_s && Number.isFinite(range.to_s)
    ? range
    : undefined;
}

/** How many decimals tell apart times that are this far from each other. */
export function decimalsFor(step_s: number): number {
  return clamp(Math.ceil(-Math.log10(step_s) - 1e-9), 0, 9);
}

export function formatRange(range: Range, step_s: number): string {
  const ends = [range.from_s, range.to_s].map((end_s) => end_s.toFixed(decimalsFor(step_s)));
  return ends.map((end) => (end.includes(".") ? end.replace(/\.?0+$/, "") : end)).join(":");
}

/** Between times and the pixels of a plot that shows `visible`. */
export interface Scale {
  visible: Range;
  width: number;
  pixel_s: number;
  x(time_s: number): number;
  time(x: number): number;
}

export function scaleOf(visible: Range, width: number): Scale {
  const pixel_s = lengthOf(visible) / Math.max(1, width);
  return {
    visible,
    width,
    pixel_s,
    x: (time_s) => (time_s - visible.from_s) / pixel_s,
    time: (x) => visible.from_s + x * pixel_s,
  };
}

/** As exact as a pixel is. */
export function formatMoment({ pixel_s }: Scale, time_s: number): string {
  return `${time_s.toFixed(decimalsFor(pixel_s))} s`;
}
