// The chart's dots, lines and axes. Positions are common logarithms of FLOP a byte and of GFLOPS.
import type { Roof } from "../api/roofline";
import type { Row, Table } from "../api/types";
import type { Point } from "../canvas/canvas";
import type { Tip } from "../canvas/tooltip";
import { cellOf } from "../components/table";
import { formatSeconds } from "../format";

const MARGIN = 0.35;
const LEAST_SPAN = 0.1;
const MOST_SPAN = 16;

export interface Dot extends Point {
  /** Of its row. */
  index: number;
  seconds: number;
  byBandwidth: boolean;
  label: string;
  tip: Tip;
}

export interface Line {
  roof: Roof;
  label: string;
  /** Where it meets the highest roof of the other kind. */
  knee: Point;
}

/** What is in sight. */
export interface Frame {
  left: number;
  right: number;
  bottom: number;
  top: number;
}

export function figure(value: number): string {
  return String(Number(value.toPrecision(3)));
}

export function tipOf(table: Table, row: Row): Tip {
  const text = (title: string) => String(cellOf(table, row, title) ?? "");
  const withUnit = (title: string, unit: string) => text(title) && text(title) + unit;
  const facts: Tip["facts"] = [
    ["Self time", formatSeconds(Number(text("Self Time")))],
    ["Per thread", withUnit("GFLOPS", " GFLOPS")],
    ["Intensity", withUnit("Arithmetic Intensity", " FLOP/byte")],
    ["Bound by", text("Bound By")],
    ["Headroom", withUnit("Headroom", `× (${text("Peak Headroom")}× to the highest roof)`)],
    ["Threads", text("Threads")],
    ["Precision", text("Precision")],
    ["Caveat", text("Caveat")],
  ];
  return {
    title: [text("Function"), text("Source Location")].filter(Boolean).join(" at "),
    facts: facts.filter(([, value]) => value),
  };
}

/** A loop that touches no memory has no finite intensity: its `x` is Infinity. */
export function dotsOf(table: Table, roofs: Roof[]): Dot[] {
  return table.rows.flatMap((row, index) => {
    const cell = (title: string) => cellOf(table, row, title);
    if (!cell("GFLOPS")) return [];
    return {
      index,
      x: Math.log10(Number(cell("Arithmetic Intensity") ?? Infinity)),
      y: Math.log10(Number(cell("GFLOPS"))),
      seconds: Number(cell("Self Time")),
      byBandwidth: roofs.some((roof) => roof.is_bandwidth && roof.name === cell("Bound By")),
      label: String(cell("Function")),
      tip: tipOf(table, row),
    };
  });
}

export function linesOf(roofs: Roof[]): Line[] {
  const level = (roof: Roof) => Math.log10(roof.rate / 1e9);
  const highest = (bandwidth: boolean) =>
    Math.max(-3, ...roofs.filter((roof) => roof.is_bandwidth === bandwidth).map(level));
  return roofs.map((roof) => ({
    roof,
    label: `${roof.name} ${figure(roof.rate / 1e9)} ${roof.is_bandwidth ? "GB/s" : "GFLOPS"}`,
    knee: roof.is_bandwidth
      ? { x: highest(false) - level(roof), y: highest(false) }
      : { x: level(roof) - highest(true), y: level(roof) },
  }));
}

/** Holds every dot and knee, with room for the lines' labels. */
export function frameAround(dots: Dot[], lines: Line[]): Frame {
  const points = [...dots, ...lines.map(({ knee }) => knee)];
  const xs = points.map(({ x }) => x).filter(Number.isFinite);
  const ys = points.map(({ y }) => y);
  return {
    left: Math.min(-1.5, ...xs) - MARGIN,
    right: Math.max(0.5, ...xs) + 2 * MARGIN,
    bottom: Math.min(0, ...ys) - MARGIN,
    top: Math.max(0, ...ys) + MARGIN,
  };
}

/** Keeps `around` in its place. A factor below 1 shows less. */
export function zoomed(frame: Frame, factor: number, around: Point): Frame {
  const span = (frame.right - frame.left) * factor;
  if (factor < 1 ? span < LEAST_SPAN : span > MOST_SPAN) return frame;
  return {
    left: around.x + (frame.left - around.x) * factor,
    right: around.x + (frame.right - around.x) * factor,
    bottom: around.y + (frame.bottom - around.y) * factor,
    top: around.y + (frame.top - around.y) * factor,
  };
}

export function moved({ left, right, bottom, top }: Frame, by: Point): Frame {
  return { left: left + by.x, right: right + by.x, bottom: bottom + by.y, top: top + by.y };
}

/** Round values between two logarithms. */
export function ticksBetween(low: number, high: number): number[] {
  const few = high - low > 5 ? [1] : [1, 2, 5];
  const steps = high - low > 1 ? few : [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8];
  const ticks = [];
  for (let power = Math.floor(low); power <= high; power++) {
    ticks.push(...steps.map((step) => step * 10 ** power));
  }
  return ticks.filter((tick) => Math.log10(tick) >= low && Math.log10(tick) <= high);
}
