// Paints an answer under any scale, so that a zoom shows at once and sharpens with the next answer.

import type { Timeline, Track } from "../api/types";
import { clamp, type Surface } from "../canvas/canvas";
import { fitLabel, shortForms } from "../canvas/label";
import { hashOf, TINT } from "../canvas/palette";
import { AXIS_HEIGHT, paintAxis, paintGrid } from "./axis";
import {
  binSeconds,
  type Heights,
  type Lane,
  type PlacedTrack,
  STATES,
  shareAt,
  TRACK_PADDING,
} from "./lanes";
import type { Scale } from "./range";
import { type Bins, fillBins, veil } from "./shapes";

export interface Scene {
  timeline: Timeline;
  scale: Scale;
  placed: PlacedTrack[];
  scrollTop: number;
  heights: Heights;
  /** The filters of the selected tracks. */
  chosen: string[];
}

/** The top of the chart of CPU use. A bin with a sample too many may exceed what is possible. */
export function peakCpus(timeline: Timeline): number {
  return clamp(
    Math.ceil(Math.max(...timeline.busy_cpus) - 0.1),
    1,
    Math.min(timeline.cpus || Infinity, timeline.track_count),
  );
}

function binsOf(timeline: Timeline): Bins {
  return { from_s: timeline.from_s, bin_s: binSeconds(timeline), count: timeline.busy_cpus.length };
}

function paintActivity(surface: Surface, scene: Scene, track: Track, top: number): void {
  const { context, palette } = surface;
  const bottom = top + scene.heights.activity;
  const [begin = 0, end = 0] = [track.begin_s, track.end_s].map((time_s) =>
    clamp(scene.scale.x(time_s), 0, surface.width),
  );
  context.fillStyle = palette.color("muted", 0.1);
  context.fillRect(begin, top, end - begin, scene.heights.activity);
  const { states } = track;
  const layers = states ? STATES.map(({ key }) => states[key]) : [track.cpu];
  // The stack is painted from its top down, each layer over the lower part of the last.
  for (const { ink, strength, ground } of STATES.slice(0, layers.length).reverse()) {
    const stacked = (bin: number): number =>
      layers.reduce((sum, shares) => sum + shareAt(shares, bin), 0);
    context.fillStyle = palette.color(ink, strength, ground);
    fillBins(
      surface,
      scene.scale,
      binsOf(scene.timeline),
      bottom,
      (bin) => Math.min(1, stacked(bin)) * scene.heights.activity,
    );
    layers.pop();
  }
}

function paintSpans(
  { context, palette, width }: Surface,
  { timeline, scale }: Scene,
  track: Track,
  { kind, top }: Lane,
): void {
  const spans = track[kind.key];
  const captions: { forms: string[]; left: number; room: number; y: number }[] = [];
  spans?.begin_s.forEach((begin_s, index) => {
    const left = Math.max(0, scale.x(begin_s));
    const room = Math.min(width, scale.x(spans.end_s[index] ?? 0)) - left;
    if (room < 0) return;
    const y = top + (spans.level[index] ?? 0) * kind.height;
    const label = timeline.labels[spans.label[index] ?? -1] ?? "";
    const labelled = kind.key !== "waits";
    context.fillStyle = palette.color(
      kind.ink,
      labelled ? TINT + ((hashOf(label) % 5) - 2) * 0.08 : 1,
      "pastel",
    );
    context.fillRect(left, y, Math.max(0.75, room > 3 ? room - 1 : room), kind.height - 1);
    if (!labelled || room < 30) return;
    // Of spans that overlap, only the one on top keeps its whole caption.
    const last = captions.at(-1);
    if (last?.y === y) last.room = Math.min(last.room, left - last.left);
    const count = spans.count[index] ?? 1;
    const forms = shortForms(label).map((form) => (count > 1 ? `${count} × ${form}` : form));
    captions.push({ forms, left, room, y });
  });
  context.fillStyle = palette.color("on-pastel");
  for (const { forms, left, room, y } of captions) {
    context.fillText(fitLabel(context, forms, room - 8), left + 4, y + kind.height / 2);
  }
}

function paintPauses(
  { context, palette, width, height }: Surface,
  { timeline, scale }: Scene,
  top: number,
): void {
  context.save();
  context.beginPath();
  for (const { begin_s, end_s } of timeline.pauses) {
    const left = clamp(scale.x(begin_s), 0, width);
    context.rect(left, top, clamp(scale.x(end_s), 0, width) - left, height);
  }
  context.clip();
  context.beginPath();
  for (let x = -height; x < width; x += 7) {
    context.moveTo(x, height);
    context.lineTo(x + height, 0);
  }
  context.strokeStyle = palette.color("muted", 0.55);
  context.stroke();
  context.restore();
}

export function paintTracks(surface: Surface, scene: Scene): void {
  const { context, palette, width, height } = surface;
  paintGrid(surface, scene.scale);
  for (const { track, top, height: room, lanes } of scene.placed) {
    const y = Math.round(top - scene.scrollTop);
    if (y + room < 0 || y > height) continue;
    paintActivity(surface, scene, track, y + TRACK_PADDING);
    for (const lane of lanes) paintSpans(surface, scene, track, { ...lane, top: y + lane.top });
    if (scene.chosen.length > 0 && !scene.chosen.includes(track.filter)) veil(surface, y, room);
    context.fillStyle = palette.color("border", 0.7);
    context.fillRect(0, y + room - 1, width, 1);
  }
  if (scene.timeline.pauses.length > 0) paintPauses(surface, scene, 0);
  context.fillStyle = palette.color("text", 0.45);
  for (const { time_s } of scene.timeline.marks) {
    context.fillRect(Math.round(scene.scale.x(time_s)), 0, 1, height);
  }
}

export function paintHeader(surface: Surface, scene: Scene): void {
  const { context, palette } = surface;
  const { timeline, scale } = scene;
  paintGrid(surface, scale);
  paintAxis(surface, scale);
  const peak = peakCpus(timeline);
  const room = scene.heights.header - AXIS_HEIGHT - 4;
  context.fillStyle = palette.color("muted", 0.7);
  fillBins(
    surface,
    scale,
    binsOf(timeline),
    scene.heights.header,
    (bin) => Math.min(1, (timeline.busy_cpus[bin] ?? 0) / peak) * room,
  );
  if (timeline.pauses.length > 0) paintPauses(surface, scene, AXIS_HEIGHT);
  context.fillStyle = palette.color("text");
  for (const { time_s } of timeline.marks) {
    const x = Math.round(scale.x(time_s)) + 0.5;
    context.beginPath();
    context.moveTo(x - 5, AXIS_HEIGHT - 3);
    context.lineTo(x + 5, AXIS_HEIGHT - 3);
    context.lineTo(x, AXIS_HEIGHT + 5);
    context.fill();
  }
}
