import type { Surface } from "../canvas/canvas";
import { fitLabel, shortForms } from "../canvas/label";
import { hashOf, type Ink, TINT } from "../canvas/palette";
import { formatPercent, shareOf } from "../format";
import { changeTint } from "./change";
import { type Frame, type Layout, matches, nameOf, ROW_HEIGHT } from "./layout";

export const OTHER_STRENGTH = 0.3;

export interface Scene {
  layout: Layout;
  inks: Map<string, Ink>;
  search: string;
  whole_s: number;
  scrollTop: number;
}

function colorsOf({ palette }: Surface, { inks, search }: Scene, frame: Frame): [string, string] {
  const ink = frame.function && inks.get(frame.function.module);
  if (search && matches(frame.function, search)) {
    return [palette.color("accent"), palette.color("surface")];
  }
  if (search || !frame.time) return [palette.color(ink ?? "muted", 0.18), palette.color("muted")];
  if (frame.baseline)
    return [palette.color(...changeTint(frame), "pastel"), palette.color("on-pastel")];
  // A little variation sets neighbours of one module apart.
  const strength = ink ? TINT + ((hashOf(nameOf(frame)) % 5) - 2) * 0.035 : OTHER_STRENGTH;
  return [palette.color(ink ?? "muted", strength, "pastel"), palette.color("on-pastel")];
}

function paintShare(
  context: CanvasRenderingContext2D,
  share: number,
  right: number,
  y: number,
): void {
  context.save();
  context.globalAlpha = 0.7;
  context.textAlign = "right";
  context.fillText(formatPercent(share), right, y + ROW_HEIGHT / 2);
  context.restore();
}

export function paintFlame(surface: Surface, scene: Scene): void {
  const { context, width, height } = surface;
  const first = Math.floor(scene.scrollTop / ROW_HEIGHT);
  for (const row of scene.layout.rows.slice(first, first + height / ROW_HEIGHT + 2)) {
    for (const frame of row) {
      const x = frame.left * width;
      const y = frame.row * ROW_HEIGHT - scene.scrollTop;
      const room = frame.width * width;
      if (room < 0.25) continue;
      const [fill, text] = colorsOf(surface, scene, frame);
      context.fillStyle = fill;
      if (room < 6) {
        context.fillRect(x, y, room > 2 ? room - 1 : room, ROW_HEIGHT - 1);
        continue;
      }
      context.beginPath();
      context.roundRect(
        Math.round(x),
        y,
        Math.round(x + room) - Math.round(x) - 1,
        ROW_HEIGHT - 1,
        2,
      );
      context.fill();
      context.fillStyle = text;
      const label = fitLabel(context, shortForms(nameOf(frame)), room - 9);
      context.fillText(label, Math.round(x) + 5, y + ROW_HEIGHT / 2);
      if (frame.time && label === nameOf(frame) && context.measureText(label).width + 70 < room) {
        paintShare(context, shareOf(frame.time.total_s, scene.whole_s), x + room - 6, y);
      }
    }
  }
}
