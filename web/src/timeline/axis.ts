// The time axis and its grid.
import type { Surface } from "../canvas/canvas";
import { decimalsFor, type Scale } from "./range";

export const AXIS_HEIGHT = 22;
const LEAST_TICK_DISTANCE = 90;

function ticksOf({ visible, pixel_s }: Scale): { time_s: number; label: string }[] {
  const least_s = pixel_s * LEAST_TICK_DISTANCE;
  const power = 10 ** Math.floor(Math.log10(least_s));
  const step_s = power * ([1, 2, 5].find((factor) => factor * power >= least_s) ?? 10);
  const ticks = [];
  for (let i = Math.ceil(visible.from_s / step_s); i * step_s <= visible.to_s; i++) {
    ticks.push({ time_s: i * step_s, label: `${(i * step_s).toFixed(decimalsFor(step_s))} s` });
  }
  return ticks;
}

export function paintGrid({ context, palette, height }: Surface, scale: Scale): void {
  context.fillStyle = palette.color("border", 0.7);
  for (const { time_s } of ticksOf(scale)) {
    context.fillRect(Math.round(scale.x(time_s)), 0, 1, height);
  }
}

export function paintAxis({ context, palette }: Surface, scale: Scale): void {
  context.fillStyle = palette.color("muted");
  for (const { time_s, label } of ticksOf(scale)) {
    const x = Math.round(scale.x(time_s)) + 5;
    if (x + context.measureText(label).width < scale.width) {
      context.fillText(label, x, AXIS_HEIGHT / 2);
    }
  }
}
