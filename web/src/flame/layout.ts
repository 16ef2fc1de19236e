// Where each frame of a flame graph lies. The root is on top.
import type { Flame } from "../api/types";
import { type Ink, SERIES } from "../canvas/palette";
import { formatPart, type Unit } from "../format";

export const ROW_HEIGHT = 20;

export type FlameFunction = Flame["functions"][number];

export interface Frame {
  /** Absent in the frame that stands for everything. */
  function: FlameFunction | undefined;
  parent: Frame | undefined;
  row: number;
  /** As shares of the graph's width. */
  left: number;
  width: number;
  /** Absent in the callers of the frame that is zoomed to, which are wider than the graph. */
  time?: { total_s: number; self_s: number };
  /** In a comparison: its time in result 1. */
  baseline?: { total_s: number; within_noise: boolean } | undefined;
}

export interface Layout {
  /** Each from left to right. */
  rows: Frame[][];
  /** The frame that is zoomed to. */
  root: Frame;
}

function baselineOf({ baseline_s, within_noise }: Flame, frame: number): Frame["baseline"] {
  return (
    baseline_s && { total_s: baseline_s[frame] ?? 0, within_noise: within_noise?.[frame] ?? true }
  );
}

export function layOut(flame: Flame): Layout {
  let root: Frame = { function: undefined, parent: undefined, row: 0, left: 0, width: 1 };
  const rows = [[root]];
  for (const index of flame.ancestors) {
    root = { function: flame.functions[index], parent: root, row: rows.length, left: 0, width: 1 };
    rows.push([root]);
  }
  const zoomed_s = flame.total_s[0] ?? 0;
  root.time = { total_s: zoomed_s, self_s: flame.self_s[0] ?? 0 };
  root.baseline = baselineOf(flame, 0);
  for (let i = 1; i < flame.depth.length; i++) {
    const row = root.row + (flame.depth[i] ?? 0) - (flame.depth[0] ?? 0);
    const parent = rows[row - 1]?.at(-1);
    const before = rows[row]?.at(-1);
    const time = { total_s: flame.total_s[i] ?? 0, self_s: flame.self_s[i] ?? 0 };
    rows[row] ??= [];
    rows[row].push({
      function: flame.functions[flame.function[i] ?? -1],
      parent,
      row,
      left: before && before.parent === parent ? before.left + before.width : (parent?.left ?? 0),
      width: zoomed_s > 0 ? time.total_s / zoomed_s : 0,
      time,
      baseline: baselineOf(flame, i),
    });
  }
  return { rows, root };
}

export function nameOf(frame: Frame): string {
  return frame.function?.name ?? "All";
}

/** From the frame for everything down to this one. */
export function stackOf(frame: Frame): Frame[] {
  const stack = [];
  for (let each: Frame | undefined = frame; each; each = each.parent) stack.push(each);
  return stack.reverse();
}

export function pathOf(frame: Frame): number[] {
  return stackOf(frame).flatMap((each) => each.function?.id ?? []);
}

export function frameAt(layout: Layout, across: number, y: number): Frame | undefined {
  const row = layout.rows[Math.floor(y / ROW_HEIGHT)];
  return row?.find((frame) => across >= frame.left && across < frame.left + frame.width);
}

/** Where an arrow key leads. Downwards, that is the widest callee. */
export function neighbour(layout: Layout, frame: Frame, key: string): Frame | undefined {
  const row = layout.rows[frame.row] ?? [];
  if (key === "ArrowUp") return frame.parent;
  if (key === "ArrowLeft") return row[row.indexOf(frame) - 1];
  if (key === "ArrowRight") return row[row.indexOf(frame) + 1];
  const callees = layout.rows[frame.row + 1]?.filter((each) => each.parent === frame);
  return callees?.sort((a, b) => b.width - a.width)[0];
}

export function matches(candidate: FlameFunction | undefined, search: string): boolean {
  return candidate?.name.toLowerCase().includes(search.toLowerCase()) ?? false;
}

/**
 * An ink for each of the modules that cover most of the graph. Those that have one in `before`
 * keep it, so that a zoom changes no colour.
 */
export function moduleInks(layout: Layout, before: Map<string, Ink>): Map<string, Ink> {
  const areas = new Map<string, number>();
  for (const { function: each, width } of layout.rows.flat()) {
    if (each?.module) areas.set(each.module, (areas.get(each.module) ?? 0) + width);
  }
  const largest = [...areas].sort((a, b) => b[1] - a[1]).slice(0, SERIES.length);
  const free = SERIES.filter((ink) => !largest.some(([module]) => before.get(module) === ink));
  return new Map(
    largest.map(([module]) => [module, before.get(module) ?? free.shift() ?? "muted"]),
  );
}

export interface Whole {
  whole_s: number;
  unit?: Unit | undefined;
}

export function timeAndShare(part_s: number, { whole_s, unit }: Whole): string {
  return formatPart(part_s, whole_s, unit);
}
