// What the server does for a zoom or a search, done on a whole Flame for a page without one.
import type { Flame } from "../api/types";
import { matches } from "./layout";

/** The index past the last frame below this one. */
function endOf({ depth }: Flame, frame: number): number {
  let end = frame + 1;
  while ((depth[end] ?? -1) > (depth[frame] ?? 0)) end++;
  return end;
}

/** It goes as far down the path as the graph does. */
export function zoomFlame(flame: Flame, path: number[]): Flame {
  const ancestors = [];
  let first = 0;
  for (const id of path) {
    const end = endOf(flame, first);
    let child = first + 1;
    while (child < end && flame.functions[flame.function[child] ?? -1]?.id !== id) {
      child = endOf(flame, child);
    }
    if (child >= end) break;
    first = child;
    ancestors.push(flame.function[child] ?? -1);
  }
  const below = <T>(values: T[]): T[] => values.slice(first, endOf(flame, first));
  return {
    ...flame,
    ancestors,
    function: below(flame.function),
    depth: below(flame.depth),
    total_s: below(flame.total_s),
    self_s: below(flame.self_s),
    ...(flame.baseline_s && {
      baseline_s: below(flame.baseline_s),
      within_noise: below(flame.within_noise ?? []),
    }),
  };
}

/** A stack counts once, however many of its frames match. */
export function matchedSeconds(flame: Flame, search: string): number {
  const found = flame.functions.map((each) => matches(each, search));
  if (flame.ancestors.some((index) => found[index])) return flame.total_s[0] ?? 0;
  let matched_s = 0;
  for (let frame = 0; frame < flame.depth.length; ) {
    const hit = found[flame.function[frame] ?? -1];
    if (hit) matched_s += flame.total_s[frame] ?? 0;
    frame = hit ? endOf(flame, frame) : frame + 1;
  }
  return matched_s;
}
