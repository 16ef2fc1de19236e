// The timeline of ranks. Only the ranks that are scrolled into view are fetched.
import { useEffect, useRef, useState } from "preact/hooks";
import { useQuery } from "../api/client";
import type { MessageLines, RankTimeline } from "../api/mpi";
import { Canvas, clamp, pointIn, useSize } from "../canvas/canvas";
import { Legend, type LegendEntry } from "../canvas/legend";
import { ErrorState, Loading, Refreshing } from "../components/states";
import { countOf, formatCount } from "../format";
import { currentLocation, navigate } from "../location";
import { AXIS_HEIGHT, paintAxis, paintGrid } from "../timeline/axis";
import { PlotOverlay } from "../timeline/plot";
import { scaleOf } from "../timeline/range";
import {
  filtersAfterClick,
  RangeInputs,
  sameKey,
  selectedRange,
  selectRange,
} from "../timeline/selection";
import { useZoom, ZoomButtons, zoomByKey } from "../timeline/zoom";
import type { ViewProps } from "../views/view";
import { COMPUTING, KINDS, openCallSite, rankFilter } from "./kinds";
import { describePoint, paintRanks, type Scene, siteAt } from "./tracks";
import "../timeline/timeline.css";
import "./mpi.css";

/** As in mpi.css. */
const LABEL_WIDTH = 148;
/** Requests begin and end at multiples of this, so that a short scroll needs none. */
const PAGE = 8;
const MOST_TRACKS = 64;
const MOST_BINS = 2000;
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
  const scroller = useRef<HTMLDivElement>(null);
  const size = useSize(scroller);
  const [scrollTop, setScrollTop] = useState(0);
  const { ranks = 1, traced = false } = catalog.mpi ?? {};
  const width = Math.max(0, size.width - LABEL_WIDTH);
  const room = Math.max(0, size.height - AXIS_HEIGHT);
  const least = Math.max(22, Math.ceil(room / (MOST_TRACKS - PAGE)));
  const rowHeight = Math.max(least, Math.min(96, Math.floor(room / ranks)));
  const zoom = useZoom(state, catalog.elapsed_s);
  const selected = selectedRange(state, catalog.elapsed_s);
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
  const scale = scaleOf(zoom.visible, width);
  const chosen = state.getAll("filter").filter((each) => sameKey(each, rankFilter(0)));
  const messages = lines?.messages ?? [];
  const scene = timeline && { timeline, scale, scrollTop, rowHeight, chosen, messages };
  const loading = answer.loading || matched.loading;
  const height = (timeline?.track_count ?? 0) * rowHeight;
  const drawnHeight = Math.min(room, height);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape" && selected) selectRange(undefined);
    else if (event.key === "Enter" && event.target === scroller.current)
      selectRange(zoom.visible, scale.pixel_s);
    else if (!zoomByKey(zoom, event.key)) return;
    event.preventDefault();
  };
  const onDblClick = (event: MouseEvent): void => {
    const { x, y } = pointIn(event.currentTarget as Element, event);
    if (!scene || x < LABEL_WIDTH || y < AXIS_HEIGHT) return;
    openCallSite(siteAt(scene, { x: x - LABEL_WIDTH, y: y - AXIS_HEIGHT }) ?? {});
  };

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
      <div
        ref={scroller}
        class="timeline-scroller"
        style={{ scrollPaddingTop: AXIS_HEIGHT }}
        role="application"
        aria-label="Rank tracks"
        aria-description="Plus and minus zoom, left and right pan, 0 shows the whole run, Enter selects what is shown, and Escape clears the range."
        aria-busy={loading}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: an application takes keys
        tabIndex={0}
        onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
        onKeyDown={onKeyDown}
        onDblClick={onDblClick}
      >
        {!scene && !answer.error && <Loading />}
        {scene && (
          <div class="timeline-rows" style={{ height: AXIS_HEIGHT + height }}>
            <div class="timeline-fixed">
              <div class="timeline-header">
                <div class="timeline-corner">
                  <small>{countOf(scene.timeline.track_count, "rank")}</small>
                </div>
                <Canvas
                  width={width}
                  height={AXIS_HEIGHT}
                  paint={(surface) => {
                    paintGrid(surface, scale);
                    paintAxis(surface, scale);
                  }}
                />
              </div>
              <Canvas
                width={width}
                height={drawnHeight}
                paint={(surface) => paintRanks(surface, scene)}
              />
              <PlotOverlay
                scale={scale}
                zoom={zoom}
                selected={selected}
                height={AXIS_HEIGHT + drawnHeight}
                describe={({ x, y }) => describePoint(scene, { x, y: y - AXIS_HEIGHT })}
              />
            </div>
            <RankLabels {...scene} />
          </div>
        )}
      </div>
      <p class="timeline-help">
        <span>Drag to select a time range, and click ranks to select them. Ctrl+wheel zooms.</span>
        <strong role="status">
          {matched.error ?? (timeline && caveatOf(timeline, lines, traced))}
        </strong>
      </p>
    </section>
  );
}
