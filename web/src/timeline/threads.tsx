// The timeline of threads: a toolbar, the axis with the use of all CPUs, and the scrolling tracks.
import type { ComponentChildren } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { Canvas, clamp, useSize } from "../canvas/canvas";
import { Legend } from "../canvas/legend";
import { ErrorState, Loading } from "../components/states";
import { Notes } from "../components/table";
import { countOf } from "../format";
import { currentLocation, navigate } from "../location";
import type { ViewProps } from "../views/view";
import { describePoint, legendOf } from "./describe";
import type { PlacedTrack } from "./lanes";
import { paintHeader, paintTracks, peakCpus, type Scene } from "./paint";
import { PlotOverlay } from "./plot";
import { scaleOf } from "./range";
import { filtersAfterClick, RangeInputs, sameKey, selectedRange, selectRange } from "./selection";
import { type Tracks, useTracks } from "./tracks";
import { useZoom, ZoomButtons, zoomByKey } from "./zoom";
import "./timeline.css";

/** As in timeline.css. */
const LABEL_WIDTH = 184;

function TrackLabels({ tracks, chosen }: { tracks: Tracks; chosen: string[] }) {
  const anchor = useRef<number>();
  const choose = async ({ track, index }: PlacedTrack, event: MouseEvent): Promise<void> => {
    if (!event.shiftKey) anchor.current = index;
    const [first = 0, last = 0] = [anchor.current ?? index, index].sort((a, b) => a - b);
    // If the server is gone, the query that the click causes says so.
    const stretch = first < last ? await tracks.filtersBetween(first, last).catch(() => []) : [];
    const filters = currentLocation().getAll("filter");
    navigate({
      filter: filtersAfterClick(filters, track.filter, stretch, event),
      offset: undefined,
    });
  };
  return (
    <>
      {tracks.placed.map((place) => (
        <button
          key={place.index}
          type="button"
          class="timeline-label"
          style={{ top: tracks.heights.header + place.top, height: place.height }}
          aria-label={`Thread ${place.track.name} ${place.track.tid}`}
          aria-pressed={chosen.includes(place.track.filter)}
          title={`${place.track.name} of ${place.track.process}\nClick to filter; with Ctrl or Shift for several`}
          onClick={(event) => choose(place, event)}
        >
          <span>
            {place.track.rank !== undefined && `Rank ${place.track.rank}: `}
            {place.track.name}
          </span>
          <small>
            {place.track.after_exec && "exec · "}
            {place.track.tid}
          </small>
        </button>
      ))}
    </>
  );
}

function Corner({ timeline }: Scene) {
  const peak = peakCpus(timeline);
  return (
    <>
      <small>{countOf(timeline.thread_count, "thread")}</small>
      <span>
        Busy CPUs <small>0–{peak}</small>
      </span>
    </>
  );
}

interface Props extends ViewProps {
  wholePage?: boolean;
  /** They begin the toolbar. */
  children?: ComponentChildren;
}

export function ThreadTimeline({ catalog, selection, state, children, wholePage = false }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const size = useSize(scroller);
  const [scrollTop, setScrollTop] = useState(0);
  const width = Math.max(0, size.width - LABEL_WIDTH);
  const zoom = useZoom(state, catalog.elapsed_s);
  const selected = selectedRange(state, catalog.elapsed_s);
  const tracks = useTracks(selection, {
    range: zoom.settled,
    width,
    height: size.height,
    scrollTop,
    wholePage,
  });
  const { timeline, placed, heights } = tracks;
  const scale = scaleOf(zoom.visible, width);
  const chosen = state
    .getAll("filter")
    .filter((each) => sameKey(each, placed[0]?.track.filter ?? ""));
  const scene = useMemo(
    () => timeline && { timeline, scale, placed, heights, scrollTop, chosen },
    [timeline, placed, zoom.visible, width, scrollTop, chosen.join("\n")],
  );
  const drawnHeight = clamp(size.height - heights.header, 0, tracks.height);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape" && selected) selectRange(undefined);
    else if (event.key === "Enter" && event.target === scroller.current)
      selectRange(zoom.visible, scale.pixel_s);
    else if (!zoomByKey(zoom, event.key)) return;
    event.preventDefault();
  };

  return (
    <>
      <div class="toolbar">
        {children}
        <RangeInputs state={state} elapsed_s={catalog.elapsed_s} />
        <ZoomButtons zoom={zoom} selected={selected} />
        {timeline && <Legend entries={legendOf(timeline)} />}
      </div>
      {tracks.error && <ErrorState error={tracks.error} />}
      <div
        ref={scroller}
        class="timeline-scroller"
        style={{ scrollPaddingTop: heights.header }}
        role="application"
        aria-label="Thread tracks"
        aria-description="Plus and minus zoom, left and right pan, 0 shows the whole run, Enter selects what is shown, and Escape clears the range."
        aria-busy={tracks.loading}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: an application takes keys
        tabIndex={0}
        onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
        onKeyDown={onKeyDown}
      >
        {!scene && !tracks.error && <Loading />}
        {scene && (
          <div class="timeline-rows" style={{ height: heights.header + tracks.height }}>
            <div class="timeline-fixed">
              <div class="timeline-header">
                <div class="timeline-corner">
                  <Corner {...scene} />
                </div>
                <Canvas
                  width={width}
                  height={heights.header}
                  paint={(surface) => paintHeader(surface, scene)}
                />
              </div>
              <Canvas
                width={width}
                height={drawnHeight}
                paint={(surface) => paintTracks(surface, scene)}
              />
              <PlotOverlay
                scale={scale}
                zoom={zoom}
                selected={selected}
                height={heights.header + drawnHeight}
                describe={(point) => describePoint(scene, point)}
              />
            </div>
            <TrackLabels tracks={tracks} chosen={chosen} />
          </div>
        )}
      </div>
      {timeline?.cut_at_level && (
        <Notes
          notes={[
            `Tasks nested more than ${timeline.cut_at_level} deep are not drawn. The report "tasks" counts them.`,
          ]}
        />
      )}
    </>
  );
}
