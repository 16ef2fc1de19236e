// The vertical layout of the threads' tracks: a lane of activity, and below it lanes of spans.
import type { Spans, Timeline, Track } from "../api/types";
import { AXIS_HEIGHT } from "./axis";

export interface Heights {
  /** The axis and the chart of all CPUs. */
  header: number;
  activity: number;
}

/** A whole page with few threads has room for taller charts. */
export function heightsFor(wholePage: boolean, trackCount: number): Heights {
  if (!wholePage) return { header: AXIS_HEIGHT + 30, activity: 18 };
  return { header: AXIS_HEIGHT + 64, activity: trackCount <= 4 ? 56 : trackCount <= 10 ? 36 : 18 };
}

export const TRACK_PADDING = 3;

/** From top to bottom. `height` is that of one level of nesting. */
export const SPAN_KINDS = [
  { key: "waits", title: "Wait call", ink: "vermilion", height: 6 },
  { key: "regions", title: "Region", ink: "green", height: 16 },
  { key: "frames", title: "Frame", ink: "yellow", height: 16 },
  { key: "tasks", title: "Task", ink: "purple", height: 16 },
] as const;
export type SpanKind = (typeof SPAN_KINDS)[number];

export const STATES = [
  { key: "running", title: "Running", ink: "blue", strength: 1, ground: "surface" },
  { key: "spinning", title: "Spinning", ink: "orange", strength: 1, ground: "surface" },
  { key: "preempted", title: "Preempted", ink: "sky", strength: 0.6, ground: "pastel" },
  { key: "waiting", title: "Waiting", ink: "muted", strength: 0.2, ground: "surface" },
] as const;

/** By track and then by kind, the most levels seen so far. A zoom thus never shrinks a track. */
export type Levels = Map<number, number[]>;

export function learnLevels(levels: Levels, first: number, tracks: Track[]): void {
  tracks.forEach((track, index) => {
    const known = levels.get(first + index);
    const count = ({ key }: SpanKind, kind: number): number =>
      (track[key]?.level ?? []).reduce(
        (most, level) => Math.max(most, level + 1),
        known?.[kind] ?? 0,
      );
    levels.set(first + index, SPAN_KINDS.map(count));
  });
}

export interface Lane {
  kind: SpanKind;
  /** From the top of the track. */
  top: number;
  height: number;
}

export function lanesOf(heights: Heights, levels: number[] = []): Lane[] {
  let top = TRACK_PADDING + heights.activity + 1;
  return SPAN_KINDS.flatMap((kind, index) => {
    const lane = { kind, top, height: (levels[index] ?? 0) * kind.height };
    top += lane.height;
    return lane.height > 0 ? [lane] : [];
  });
}

/** Where each track begins, and last where they end. */
export function topsOf(heights: Heights, levels: Levels, count: number): number[] {
  const tops = [0];
  for (let track = 0, top = 0; track < count; track++) {
    top += lanesOf(heights, levels.get(track)).reduce(
      (sum, lane) => sum + lane.height,
      heights.activity + 2 * TRACK_PADDING,
    );
    tops.push(top);
  }
  return tops;
}

export function trackAt(tops: number[], y: number): number {
  const next = tops.findIndex((top) => top > y);
  return Math.max(0, (next < 0 ? tops.length : next) - 1);
}

/** A track that has been fetched, in its place among all. */
export interface PlacedTrack {
  track: Track;
  index: number;
  top: number;
  height: number;
  lanes: Lane[];
}

export function shareAt(shares: string, bin: number): number {
  return (shares.charCodeAt(bin) - 40) / 50 || 0;
}

/** Bins are whole nanoseconds long, so the last may be shorter. */
export function binSeconds(timeline: Timeline): number {
  const length_ns = Math.round((timeline.to_s - timeline.from_s) * 1e9);
  return Math.ceil(length_ns / timeline.busy_cpus.length) / 1e9;
}

/**
 * Short instances of a region are recorded as one sum that begins with the first of them, so the
 * sums of regions that take turns overlap. End to end, they cover as much time as the regions did.
 */
export function spreadSums(spans: Spans): Spans {
  // Only the thread that starts a region counts its instances. In the others, any may be a sum.
  const counted = spans.count.some((count) => count > 1);
  const free_s: number[] = [];
  const shifts_s = spans.begin_s.map((begin_s, index) => {
    const level = spans.level[index] ?? 0;
    const shift_s = Math.max(0, (free_s[level] ?? 0) - begin_s);
    free_s[level] = (spans.end_s[index] ?? 0) + shift_s;
    return !counted || (spans.count[index] ?? 1) > 1 ? shift_s : 0;
  });
  const shift = (time_s: number, index: number): number => time_s + (shifts_s[index] ?? 0);
  return { ...spans, begin_s: spans.begin_s.map(shift), end_s: spans.end_s.map(shift) };
}
