// The timeline of threads: a toolbar, the axis with the use of all CPUs, and the scrolling tracks.

import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { Legend } from "../canvas/legend";
import { ErrorState } from "../components/states";
import { Notes } from "../components/table";
import { countOf } from "../format";
import { currentLocation, navigate } from "../location";
import type { ViewProps } from "../view";
import { describePoint, legendOf } from "./describe";
import type { PlacedTrack } from "./lanes";
import { paintHeader, paintTracks, peakCpus, type Scene } from "./paint";
import { type Picture, TrackScroller, useViewport } from "./scroller";
import { filtersAfterClick, RangeInputs, sameKey } from "./selection";
import { type Tracks, useTracks } from "./tracks";
import { ZoomButtons } from "./zoom";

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
  const viewport = useViewport(state, catalog.elapsed_s, LABEL_WIDTH);
  const { zoom, scale, selected, scrollTop } = viewport;
  const tracks = useTracks(selection, viewport, wholePage);
  const { timeline, placed, heights } = tracks;
  const chosen = state
    .getAll("filter")
    .filter((each) => sameKey(each, placed[0]?.track.filter ?? ""));
  const scene = timeline && { timeline, scale, placed, heights, scrollTop, chosen };
  const picture: Picture | undefined = scene && {
    headerHeight: heights.header,
    height: tracks.height,
    corner: <Corner {...scene} />,
    labels: <TrackLabels tracks={tracks} chosen={chosen} />,
    paintHeader: (surface) => paintHeader(surface, scene),
    paintTracks: (surface) => paintTracks(surface, scene),
    describe: (point) => describePoint(scene, point),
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
      <TrackScroller
        label="Thread tracks"
        viewport={viewport}
        picture={picture}
        loading={tracks.loading}
        failed={!!tracks.error}
      />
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
