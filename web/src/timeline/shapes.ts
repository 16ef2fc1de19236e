// What the tracks of threads and of ranks are both drawn with.
import { clamp, type Surface } from "../canvas/canvas";
import type { Scale } from "./range";

export interface Bins {
  from_s: number;
  bin_s: number;
  count: number;
}

/** Fills from `bottom` up to a height for each bin, as one shape so that no seams show. */
export function fillBins(
  { context }: Surface,
  scale: Scale,
  { from_s, bin_s, count }: Bins,
  bottom: number,
  heightOf: (bin: number) => number,
): void {
  const edge = (bin: number): number => clamp(scale.x(from_s + bin * bin_s), 0, scale.width);
  let last = 0;
  context.beginPath();
  context.moveTo(edge(0), bottom);
  for (let bin = 0; bin <= count; bin++) {
    const height = bin < count ? heightOf(bin) : 0;
    if (height === last) continue;
    context.lineTo(edge(bin), bottom - last);
    context.lineTo(edge(bin), bottom - height);
    last = height;
  }
  context.fill();
}

/** Dims a track that is not among the selected. */
export function veil({ context, palette, width }: Surface, top: number, height: number): void {
  context.globalAlpha = 0.6;
  context.fillStyle = palette.color("surface");
  context.fillRect(0, top, width, height);
  context.globalAlpha = 1;
}
