// Fetches the tracks that are scrolled into view, and places them.

import { useEffect, useMemo, useState } from "preact/hooks";
import { get, type Parameters, toQuery } from "../api/client";
import type { Timeline } from "../api/types";
import { clamp } from "../canvas/canvas";
import {
  type Heights,
  heightsFor,
  type Levels,
  lanesOf,
  learnLevels,
  type PlacedTrack,
  spreadSums,
  topsOf,
  trackAt,
} from "./lanes";
import { MOST_BINS, MOST_TRACKS, PAGE, type Viewport } from "./scroller";

/** So that a scroll or a resize does not flood the server. */
const SETTLE_MS = 30;

export interface Tracks {
  timeline: Timeline | undefined;
  error: string | undefined;
  loading: boolean;
  placed: PlacedTrack[];
  heights: Heights;
  /** Of all tracks. */
  height: number;
  /** The filters of the tracks from one index to another. */
  filtersBetween(first: number, last: number): Promise<string[]>;
}

interface Fetched {
  key?: string;
  timeline?: Timeline;
  error?: string;
  offset: number;
  levels: Levels;
}

export function useTracks(selection: Parameters, viewport: Viewport, wholePage: boolean): Tracks {
  const [fetched, setFetched] = useState<Fetched>({ offset: 0, levels: new Map() });
  const { timeline, levels } = fetched;
  const count = timeline?.track_count ?? MOST_TRACKS;
  const heights = heightsFor(wholePage, count);
  const tops = useMemo(() => topsOf(heights, levels, count), [levels]);
  const first = Math.max(0, trackAt(tops, viewport.scrollTop) - PAGE / 2);
  const offset = first - (first % PAGE);
  const wanted = trackAt(tops, viewport.scrollTop + viewport.height) + PAGE / 2 - offset;
  const limit = clamp(Math.ceil(wanted / PAGE) * PAGE, PAGE, MOST_TRACKS);
  const bins = clamp(Math.round(viewport.scale.width), 1, MOST_BINS);
  const { from_s, to_s } = viewport.zoom.settled;
  const base = { ...selection, "time-filter": undefined };
  const query = { ...base, from: from_s.toFixed(9), to: to_s.toFixed(9), bins, offset, limit };
  const key = viewport.scale.width > 0 ? toQuery(query) : "";

  useEffect(() => {
    if (!key) return;
    const control = new AbortController();
    const ask = () =>
      get<Timeline>("timeline", query, control.signal).then(
        (answer) =>
          setFetched((last) => {
            const learnt = new Map(last.levels);
            learnLevels(learnt, offset, answer.tracks);
            return { key, timeline: answer, offset, levels: learnt };
          }),
        ({ message }: Error) =>
          control.signal.aborted || setFetched((last) => ({ ...last, key, error: message })),
      );
    const timer = setTimeout(ask, fetched.timeline ? SETTLE_MS : 0);
    return () => {
      clearTimeout(timer);
      control.abort();
    };
  }, [key]);

  const placed = useMemo(
    () =>
      (timeline?.tracks ?? []).map((given, at) => {
        const track = { ...given, regions: given.regions && spreadSums(given.regions) };
        const index = fetched.offset + at;
        const [top = 0, bottom = 0] = tops.slice(index, index + 2);
        return {
          track,
          index,
          top,
          height: bottom - top,
          lanes: lanesOf(heights, levels.get(index)),
        };
      }),
    [timeline, tops],
  );

  const filtersBetween = async (from: number, to: number): Promise<string[]> => {
    const filters = [];
    for (let next = from; next <= to; next += MOST_TRACKS) {
      const page = { ...base, bins: 1, offset: next, limit: Math.min(MOST_TRACKS, to - next + 1) };
      filters.push(...(await get<Timeline>("timeline", page)).tracks.map(({ filter }) => filter));
    }
    return filters;
  };
  const height = timeline ? (tops.at(-1) ?? 0) : 0;
  return {
    timeline,
    error: fetched.error,
    loading: fetched.key !== key,
    placed,
    heights,
    height,
    filtersBetween,
  };
}
