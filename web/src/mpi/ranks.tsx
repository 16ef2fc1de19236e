// The timeline of ranks. Only the ranks that are scrolled into view are fetched.

import { useEffect, useRef, useState } from "preact/hooks";
import { useQuery } from "../api/client";
import type { MessageLines, RankTimeline } from "../api/mpi";
import { clamp, type Point } from "../canvas/canvas";
import { Legend, type LegendEntry } from "../canvas/legend";
import { ErrorState, Refreshing } from "../components/states";
import { countOf, formatCount } from "../format";
import { currentLocation, navigate } from "../location";
import { AXIS_HEIGHT, paintAxis, paintGrid } from "../timeline/axis";
import {
  MOST_BINS,
  MOST_TRACKS,
  PAGE,
  type Picture,
  TrackScroller,
  useViewport,
} from "../timeline/scroller";
import { filtersAfterClick, RangeInputs, sameKey } from "../timeline/selection";
import { ZoomButtons } from "../timeline/zoom";
import type { ViewProps } from "../view";
import { COMPUTING, KINDS, openCallSite, rankFilter } from "./kinds";
import { describePoint, paintRanks, type Scene, siteAt } from "./tracks";

import "./mpi.css";

/** As in mpi.css. */
const LABEL_WIDTH = 148;
const SETTLE_MS = 60;

/** Follows the value when it rests, so that a scroll does not flood the server. */
function useRested(value: number): number {
  const [rested, setRested] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setRested(value), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return rested;
}

function RankLabels({ timeline, rowHeight, chosen }: Scene) {
  const anchor = useRef<number>();
  const choose = (rank: number, event: MouseEvent): void => {
    if (!event.shiftKey) anchor.current = rank;
    const from = anchor.current ?? rank;
    const stretch = Array.from({ length: Math.abs(rank - from) + 1 }, (_, step) =>
      rankFilter(Math.min(rank, from) + step),
    );
    const filters = currentLocation().getAll("filter");
    navigate({ filter: filtersAfterClick(filters, rankFilter(rank), stretch, event) });
  };
  return (
    <>
      {timeline.tracks.map(({ rank, host }, place) => (
        <button
          key={rank}
          type="button"
          class="timeline-label"
          style={{ top: AXIS_HEIGHT + (timeline.offset + place) * rowHeight, height: rowHeight }}
          aria-label={`Rank ${rank}`}
          aria-pressed={chosen.includes(rankFilter(rank))}
          title={`Rank ${rank} on ${host}\nClick to filter; with Ctrl or Shift for several`}
          onClick={(event) => choose(rank, event)}
        >
          <span>Rank {rank}</span>
          {host !== timeline.tracks[place - 1]?.host && <small class="ellipsis">{host}</small>}
        </button>
      ))}
    </>
  );
}

function pictureOf(scene: Scene): Picture {
  const { timeline, scale, rowHeight } = scene;
  const belowAxis = ({ x, y }: Point): Point => ({ x, y: y - AXIS_HEIGHT });
  return {
    headerHeight: AXIS_HEIGHT,
    height: timeline.track_count * rowHeight,
    corner: <small>{countOf(timeline.track_count, "rank")}</small>,
    labels: <RankLabels {...scene} />,
    paintHeader: (surface) => {
      paintGrid(surface, scale);
      paintAxis(surface, scale);
    },
    paintTracks: (surface) => paintRanks(surface, scene),
    describe: (point) => describePoint(scene, belowAxis(point)),
    onOpen: (point) => openCallSite(siteAt(scene, belowAxis(point)) ?? {}),
  };
}

function legendOf({ timeline, messages }: Scene): LegendEntry[] {
  const kinds = KINDS.filter(({ key }) => timeline.tracks.some(({ shares }) => shares[key]));
  return [
    COMPUTING,
    ...kinds,
    ...(messages.length ? [{ label: "Message", ink: "text", shape: "line" } as const] : []),
  ];
}

/** What the picture leaves out. */
function caveatOf(
  timeline: RankTimeline,
  lines: MessageLines | undefined,
  traced: boolean,
): string {
  const { tracks } = timeline;
  if (!traced) return "Averages from the totals. The trace analysis records each call and message.";
  if (timeline.from_totals) return "Averages from the totals. Zoom in for calls and messages.";
  if (!lines) return "";
  if (lines.count === null) return "The trace is too long to match the messages of this range.";
  const among =
    tracks.length < timeline.track_count
      ? ` among ranks ${tracks[0]?.rank} to ${tracks.at(-1)?.rank}`
      : "";
  const all = `${countOf(lines.count, "message")}${among}`;
  return lines.messages.length < lines.count
    ? `${formatCount(lines.messages.length)} of ${all} are drawn. Zoom in for the rest.`
    : `${all}.`;
}

export function RanksView({ catalog, selection, state }: ViewProps) {
  const viewport = useViewport(state, catalog.elapsed_s, LABEL_WIDTH);
  const { zoom, scale, selected, scrollTop } = viewport;
  const { width } = scale;
  const { ranks = 1, traced = false } = catalog.mpi ?? {};
  const room = Math.max(0, viewport.height - AXIS_HEIGHT);
  const least = Math.max(22, Math.ceil(room / (MOST_TRACKS - PAGE)));
  const rowHeight = Math.max(least, Math.min(96, Math.floor(room / ranks)));
  const offset = useRested(Math.floor(scrollTop / rowHeight / PAGE) * PAGE);
  const page = {
    result: selection.result,
    from: zoom.settled.from_s.toFixed(9),
    to: zoom.settled.to_s.toFixed(9),
    offset,
    limit: Math.min(MOST_TRACKS, Math.ceil(room / rowHeight / PAGE + 1) * PAGE),
  };
  // In low tracks, bins of one pixel would be mere noise.
  const bins = clamp(Math.round(rowHeight < 32 ? width / 6 : width), 1, MOST_BINS);
  const answer = useQuery<RankTimeline>(width ? "ranks" : null, { ...page, bins });
  const timeline = answer.data;
  const showsMessages = state.get("lines") !== "off";
  // Matching takes longer than reading calls, so the lines follow.
  const wantsLines = showsMessages && timeline?.from_totals === false;
  const matched = useQuery<MessageLines>(
    wantsLines && !answer.loading ? "message-lines" : null,
    page,
  );
  const lines = wantsLines ? matched.data : undefined;
  const chosen = state.getAll("filter").filter((each) => sameKey(each, rankFilter(0)));
  const messages = lines?.messages ?? [];
  const scene = timeline && { timeline, scale, scrollTop, rowHeight, chosen, messages };
  const loading = answer.loading || matched.loading;

  return (
    <section class="timeline view ranks" aria-label="Rank timeline">
      <div class="toolbar">
        <RangeInputs state={state} elapsed_s={catalog.elapsed_s} />
        <ZoomButtons zoom={zoom} selected={selected} />
        {traced && (
          <label>
            <input
              type="checkbox"
              checked={showsMessages}
              onChange={() => navigate({ lines: showsMessages ? "off" : "" }, true)}
            />
            Messages
          </label>
        )}
        {scene && <Legend entries={legendOf(scene)} />}
      </div>
      {answer.error && <ErrorState error={answer.error} />}
      <Refreshing active={loading && !!scene} />
      <TrackScroller
        label="Rank tracks"
        viewport={viewport}
        picture={scene && pictureOf(scene)}
        loading={loading}
        failed={!!answer.error}
      />
      <p class="timeline-help">
        <span>Drag to select a time range, and click ranks to select them. Ctrl+wheel zooms.</span>
        <strong role="status">
          {matched.error ?? (timeline && caveatOf(timeline, lines, traced))}
        </strong>
      </p>
    </section>
  );
}
