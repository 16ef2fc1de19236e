// How a differential flame graph colours and describes a frame.
import type { LegendEntry } from "../canvas/legend";
import type { Ink } from "../canvas/palette";
import { formatPercent } from "../format";
import type { Frame } from "./layout";

const FAINTEST = 0.25;
const STRONGEST = 0.7;
const UNCHANGED: [Ink, number] = ["muted", 0.15];

export const CHANGE_LEGEND: LegendEntry[] = [
  { label: "More time", ink: "vermilion", strength: STRONGEST, ground: "pastel" },
  { label: "Less time", ink: "blue", strength: STRONGEST, ground: "pastel" },
  { label: "Within noise", ink: UNCHANGED[0], strength: UNCHANGED[1], ground: "pastel" },
];

/** An ink and its strength, which grows with the change. */
export function changeTint({ time, baseline }: Frame): [Ink, number] {
  if (!time || !baseline || baseline.within_noise) return UNCHANGED;
  const growth = time.total_s - baseline.total_s;
  const part = Math.abs(growth) / Math.max(time.total_s, baseline.total_s);
  return [growth > 0 ? "vermilion" : "blue", FAINTEST + (STRONGEST - FAINTEST) * part];
}

/** In the words of the table. */
export function describeChange({ time, baseline }: Frame): string {
  if (!time || !baseline || baseline.within_noise) return "within noise";
  if (!baseline.total_s) return "new";
  const growth = time.total_s / baseline.total_s - 1;
  return `${formatPercent(Math.abs(growth))} ${growth > 0 ? "more" : "less"}`;
}
