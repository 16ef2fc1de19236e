// Says in words what the timeline shows: its tooltips and its legend.
import type { Timeline, Track } from "../api/types";
import type { Point } from "../canvas/canvas";
import type { LegendEntry } from "../canvas/legend";
import { TINT } from "../canvas/palette";
import type { Tip } from "../canvas/tooltip";
import { formatDuration } from "../format";
import { binSeconds, type Lane, SPAN_KINDS, STATES, shareAt } from "./lanes";
import type { Scene } from "./paint";
import { formatMoment } from "./range";

const HINT = "Drag to select · Ctrl+wheel zooms · Shift+drag pans";
const REGION_HINT =
  "Instances under 0.5 ms are summed over 20 ms, so their places are approximate.";

function binAt(timeline: Timeline, time_s: number): number {
  return Math.floor((time_s - timeline.from_s) / binSeconds(timeline));
}

function describeAll(scene: Scene, x: number): Tip {
  const { timeline, scale } = scene;
  const time_s = scale.time(x);
  const busy = Math.min(
    timeline.busy_cpus[binAt(timeline, time_s)] ?? 0,
    timeline.cpus || Infinity,
    timeline.track_count,
  );
  const facts: Tip["facts"] = [["Busy CPUs", `${busy.toFixed(2)} of ${timeline.cpus}`]];
  const mark = timeline.marks.find((each) => Math.abs(scale.x(each.time_s) - x) <= 5);
  if (mark) facts.push(["Mark", `${mark.label} at ${formatMoment(scene.scale, mark.time_s)}`]);
  const pause = timeline.pauses.find(({ begin_s, end_s }) => begin_s <= time_s && time_s < end_s);
  if (pause) facts.push(["Paused", `for ${formatDuration(pause.end_s - pause.begin_s)}`]);
  return { title: formatMoment(scene.scale, time_s), facts, hint: HINT };
}

function describeActivity(scene: Scene, track: Track, time_s: number): Tip {
  const bin = binAt(scene.timeline, time_s);
  const facts: Tip["facts"] = [
    ["Process", track.process],
    ["Time", formatMoment(scene.scale, time_s)],
  ];
  const percent = (shares: string): string => `${Math.round(shareAt(shares, bin) * 100)}%`;
  if (time_s < track.begin_s || time_s > track.end_s) {
    facts.push(["State", time_s < track.begin_s ? "Not yet started" : "Ended"]);
  } else {
    facts.push(["CPU", percent(track.cpu)]);
  }
  for (const { key, title } of STATES) {
    const shares = track.states?.[key];
    if (shares && shareAt(shares, bin) > 0) facts.push([title, percent(shares)]);
  }
  return { title: `${track.name} (${track.tid})`, facts };
}

function describeSpan(scene: Scene, track: Track, lane: Lane, { x, y }: Point): Tip | undefined {
  const spans = track[lane.kind.key];
  if (!spans) return undefined;
  const level = Math.floor((y - lane.top) / lane.kind.height);
  const within = (slack: number): number =>
    spans.begin_s.findIndex(
      (begin_s, at) =>
        spans.level[at] === level &&
        scene.scale.x(begin_s) - slack <= x &&
        x <= scene.scale.x(spans.end_s[at] ?? 0) + slack,
    );
  const index = within(0) >= 0 ? within(0) : within(2);
  const [begin_s, end_s, count = 1] = [
    spans.begin_s[index],
    spans.end_s[index],
    spans.count[index],
  ];
  if (begin_s === undefined || end_s === undefined) return undefined;
  // The server cuts spans at the ends of what it was asked for.
  const cutBefore = begin_s <= scene.timeline.from_s;
  const cut = cutBefore || end_s >= scene.timeline.to_s;
  return {
    title: `${lane.kind.title}: ${scene.timeline.labels[spans.label[index] ?? -1] ?? ""}`,
    facts: [
      ["Thread", `${track.name} (${track.tid})`],
      ["Begins", `${formatMoment(scene.scale, begin_s)}${cutBefore ? " or earlier" : ""}`],
      [
        count > 1 ? "Covers" : "Lasts",
        `${cut ? "at least " : ""}${formatDuration(end_s - begin_s)}`,
      ],
    ],
    hint:
      lane.kind.key === "regions"
        ? REGION_HINT
        : count > 1
          ? `${count} short ones are drawn as one, near where they were.`
          : undefined,
  };
}

export function describePoint(scene: Scene, { x, y }: Point): Tip {
  const down = y - scene.heights.header + scene.scrollTop;
  const place = scene.placed.find(({ top, height }) => top <= down && down < top + height);
  if (y < scene.heights.header || !place) return describeAll(scene, x);
  const inside = down - place.top;
  const lane = place.lanes.find(({ top, height }) => top <= inside && inside < top + height);
  const span = lane && describeSpan(scene, place.track, lane, { x, y: inside });
  return span ?? describeActivity(scene, place.track, scene.scale.time(x));
}

/** Only what is there to be seen. */
export function legendOf({ tracks, marks, pauses }: Timeline): LegendEntry[] {
  const entries: LegendEntry[] = [];
  if (!tracks.some(({ states }) => states)) entries.push({ label: "CPU", ink: STATES[0].ink });
  for (const { key, title, ink, strength, ground } of STATES) {
    const seen = tracks.some(({ states }) => /[^(]/.test(states?.[key] ?? ""));
    if (seen) entries.push({ label: title, ink, strength, ground });
  }
  for (const { key, title, ink } of SPAN_KINDS) {
    if (!tracks.some((track) => track[key]?.begin_s.length)) continue;
    const look =
      key === "waits" ? { shape: "line" as const } : { strength: TINT, ground: "pastel" as const };
    entries.push({ label: title, ink, ...look });
  }
  if (marks.length > 0) entries.push({ label: "Mark", ink: "text", shape: "pin" });
  if (pauses.length > 0) entries.push({ label: "Paused", ink: "muted", shape: "hatched" });
  return entries;
}
