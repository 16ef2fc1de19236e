// Paints the tracks of ranks with their messages, and says what is at a point of them.

import type { CallSite, Message, RankTimeline, RankTrack } from "../api/mpi";
import { clamp, type Point, type Surface } from "../canvas/canvas";
import { fitLabel } from "../canvas/label";
import type { Tip } from "../canvas/tooltip";
import { formatBytes, formatDuration, formatPercent } from "../format";
import { paintGrid } from "../timeline/axis";
import { shareAt } from "../timeline/lanes";
import { formatMoment, type Scale } from "../timeline/range";
import { fillBins, veil } from "../timeline/shapes";
import { COMPUTING, KINDS, rankFilter } from "./kinds";

/** In pixels: how near the pointer must be to a message's line. */
const REACH = 3;
/** More lines than this are drawn faint, behind the bars, and without arrowheads. */
const FEW_MESSAGES = 300;

export interface Scene {
  timeline: RankTimeline;
  scale: Scale;
  scrollTop: number;
  rowHeight: number;
  /** The filters of the selected ranks. */
  chosen: string[];
  messages: Message[];
}

function barHeight({ rowHeight }: Scene): number {
  return Math.min(36, Math.round(rowHeight * 0.68));
}

function middleOf({ timeline, rowHeight, scrollTop }: Scene, place: number): number {
  return (timeline.offset + place + 0.5) * rowHeight - scrollTop;
}

function binSeconds(timeline: RankTimeline): number {
  return (timeline.to_s - timeline.from_s) / timeline.bins;
}

/** The stack is painted from its top down, each layer over the lower part of the last. */
function paintShares(surface: Surface, scene: Scene, track: RankTrack, bottom: number): void {
  const { timeline, scale } = scene;
  const bins = { from_s: timeline.from_s, bin_s: binSeconds(timeline), count: timeline.bins };
  const kinds = KINDS.filter(({ key }) => track.shares[key]);
  const stacked = (bin: number): number =>
    kinds.reduce((sum, { key }) => sum + shareAt(track.shares[key] ?? "", bin), 0);
  for (const { ink, strength, ground } of [...kinds].reverse()) {
    surface.context.fillStyle = surface.palette.color(ink, strength, ground);
    fillBins(surface, scale, bins, bottom, (bin) => Math.min(1, stacked(bin)) * barHeight(scene));
    kinds.pop();
  }
}

/** Where calls are this few, even the briefest can be drawn without hiding the time between them. */
function isSparse({ has_all_calls, calls }: RankTrack, width: number): boolean {
  return has_all_calls && calls.site.length < width / 4;
}

function paintCalls(surface: Surface, scene: Scene, track: RankTrack, top: number): void {
  const { calls } = track;
  const narrowest = isSparse(track, surface.width) ? 0 : 2;
  const { context, palette, width } = surface;
  const height = barHeight(scene);
  calls.begin_s.forEach((begin_s, index) => {
    const left = Math.max(0, scene.scale.x(begin_s));
    const room = Math.min(width, scene.scale.x(calls.end_s[index] ?? 0)) - left;
    const site = scene.timeline.sites[calls.site[index] ?? -1];
    const kind = KINDS.find(({ key }) => key === site?.kind);
    if (room < narrowest || !site || !kind) return;
    context.fillStyle = palette.color(kind.ink, kind.strength, kind.ground);
    context.fillRect(left, top, Math.max(room, 0.75), height);
    context.fillStyle = palette.color("on-pastel");
    if (room > 8) {
      context.globalAlpha = 0.25;
      context.fillRect(left, top, 1, height);
      context.globalAlpha = 1;
    }
    if (room < 40 || height < 12) return;
    const label = fitLabel(context, [site.name, site.name.replace(/^MPI_/, "")], room - 8);
    context.fillText(label, left + 4, top + height / 2 + 0.5);
  });
}

function linesOf(scene: Scene): { from: Point; to: Point; message: Message }[] {
  const middles = new Map(scene.timeline.tracks.map(({ rank }, at) => [rank, middleOf(scene, at)]));
  // A line joins the facing edges of two bars, and so keeps clear of their labels.
  const point = (rank: number, other: number, time_s: number) => ({
    x: scene.scale.x(time_s),
    y: (middles.get(rank) ?? 0) + (other > rank ? 1 : -1) * (barHeight(scene) / 2 - 1),
  });
  return scene.messages
    .filter(({ sender, receiver }) => middles.has(sender) && middles.has(receiver))
    .map((message) => ({
      from: point(message.sender, message.receiver, message.sent_s),
      to: point(message.receiver, message.sender, message.received_s),
      message,
    }));
}

function paintMessages({ context, palette }: Surface, scene: Scene): void {
  const few = scene.messages.length <= FEW_MESSAGES;
  context.strokeStyle = context.fillStyle = palette.color("text");
  context.globalAlpha = few ? 0.7 : 0.2;
  for (const { from, to } of linesOf(scene)) {
    context.beginPath();
    context.moveTo(from.x, from.y);
    context.lineTo(to.x, to.y);
    context.stroke();
    if (!few) continue;
    const angle = Math.atan2(to.y - from.y, to.x - from.x);
    context.beginPath();
    context.moveTo(to.x, to.y);
    for (const side of [angle - 0.4, angle + 0.4]) {
      context.lineTo(to.x - 6 * Math.cos(side), to.y - 6 * Math.sin(side));
    }
    context.fill();
  }
  context.globalAlpha = 1;
}

export function paintRanks(surface: Surface, scene: Scene): void {
  const { context, palette, width } = surface;
  const height = barHeight(scene);
  paintGrid(surface, scene.scale);
  if (scene.messages.length > FEW_MESSAGES) paintMessages(surface, scene);
  scene.timeline.tracks.forEach((track, place) => {
    const top = Math.round(middleOf(scene, place) - height / 2);
    if (top + height < 0 || top > surface.height) return;
    const left = clamp(scene.scale.x(track.begin_s), 0, width);
    context.fillStyle = palette.color(COMPUTING.ink, COMPUTING.strength);
    context.fillRect(left, top, clamp(scene.scale.x(track.end_s), 0, width) - left, height);
    if (!isSparse(track, width)) paintShares(surface, scene, track, top + height);
    paintCalls(surface, scene, track, top);
    if (scene.chosen.length > 0 && !scene.chosen.includes(rankFilter(track.rank)))
      veil(surface, top, height);
  });
  if (scene.messages.length <= FEW_MESSAGES) paintMessages(surface, scene);
}

function distance({ x, y }: Point, from: Point, to: Point): number {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const along = clamp(((x - from.x) * dx + (y - from.y) * dy) / (dx * dx + dy * dy || 1), 0, 1);
  return Math.hypot(from.x + along * dx - x, from.y + along * dy - y);
}

function describeMessage(scene: Scene, point: Point): Tip | undefined {
  const line = linesOf(scene).find(({ from, to }) => distance(point, from, to) <= REACH);
  if (!line) return undefined;
  const { sender, receiver, bytes, tag, sent_s, received_s } = line.message;
  return {
    title: `Message from rank ${sender} to rank ${receiver}`,
    facts: [
      ["Size", formatBytes(bytes)],
      ["Tag", String(tag)],
      ["Sent at", formatMoment(scene.scale, sent_s)],
      ["Received after", formatDuration(received_s - sent_s)],
    ],
  };
}

function trackAt({ timeline, scrollTop, rowHeight }: Scene, y: number): RankTrack | undefined {
  return timeline.tracks[Math.floor((y + scrollTop) / rowHeight) - timeline.offset];
}

/** An index into the track's calls, or -1. */
function callAt({ scale }: Scene, { calls }: RankTrack, x: number): number {
  const within = (slack: number) =>
    calls.begin_s.findIndex(
      (begin_s, at) => scale.x(begin_s) - slack <= x && x <= scale.x(calls.end_s[at] ?? 0) + slack,
    );
  return within(0) < 0 ? within(1) : within(0);
}

export function siteAt(scene: Scene, { x, y }: Point): CallSite | undefined {
  const track = trackAt(scene, y);
  return track && scene.timeline.sites[track.calls.site[callAt(scene, track, x)] ?? -1];
}

function describeCall(scene: Scene, track: RankTrack, index: number, site: CallSite): Tip {
  const at = (values: number[]): number => values[index] ?? 0;
  const { begin_s, end_s, peer, bytes } = track.calls;
  const facts: Tip["facts"] = [
    ["Start", formatMoment(scene.scale, at(begin_s))],
    ["Duration", formatDuration(at(end_s) - at(begin_s))],
  ];
  if (at(peer) >= 0) facts.push([site.kind === "collective" ? "Root" : "Peer", `rank ${at(peer)}`]);
  if (at(bytes)) facts.push(["Size", formatBytes(at(bytes))]);
  if (site.caller) facts.push(["Called by", site.caller]);
  if (site.line) facts.push(["At", `${site.file}:${site.line}`]);
  const hint = site.source_object ? "Double-click to open the source" : undefined;
  return { title: `${site.name} on rank ${track.rank}`, facts, hint };
}

function describeBin(scene: Scene, track: RankTrack, time_s: number): Tip | undefined {
  const { timeline } = scene;
  const bin = Math.floor((time_s - timeline.from_s) / binSeconds(timeline));
  if (bin < 0 || bin >= timeline.bins || time_s < track.begin_s || time_s > track.end_s) return;
  const parts = KINDS.flatMap(({ key, label }) => {
    const shares = track.shares[key];
    return shares && shareAt(shares, bin) ? { label, share: shareAt(shares, bin) } : [];
  });
  const rest = parts.reduce((left, { share }) => Math.max(0, left - share), 1);
  return {
    title: `Rank ${track.rank} at ${formatMoment(scene.scale, time_s)}`,
    facts: [{ label: COMPUTING.label, share: rest }, ...parts].map(({ label, share }) => [
      label,
      formatPercent(share).replace(".0", ""),
    ]),
    hint: parts.length && !timeline.from_totals ? "Zoom in to see single calls" : undefined,
  };
}

/** On a bar, a call comes before the lines that cross it. */
export function describePoint(scene: Scene, point: Point): Tip | undefined {
  const track = trackAt(scene, point.y);
  if (!track || point.y < 0) return undefined;
  const site = siteAt(scene, point);
  const middle = middleOf(scene, scene.timeline.tracks.indexOf(track));
  const onBar = Math.abs(point.y - middle) <= barHeight(scene) / 2;
  if (onBar && site) return describeCall(scene, track, callAt(scene, track, point.x), site);
  const message = describeMessage(scene, point);
  return message ?? (onBar ? describeBin(scene, track, scene.scale.time(point.x)) : undefined);
}
