// What the timelines of threads and of ranks share: a fixed header above tracks that scroll.
import type { ComponentChildren, RefObject } from "preact";
import { useRef, useState } from "preact/hooks";
import { Canvas, clamp, type Point, pointIn, type Surface, useSize } from "../canvas/canvas";
import type { Tip } from "../canvas/tooltip";
import { Loading } from "../components/states";
import { PlotOverlay } from "./plot";
import { type Range, type Scale, scaleOf } from "./range";
import { selectedRange, selectRange } from "./selection";
import { useZoom, type Zoom, zoomByKey } from "./zoom";
import "./timeline.css";

/** Requests begin and end at multiples of this many tracks, so that a short scroll needs none. */
export const PAGE = 8;
/** The server's limits. */
export const MOST_TRACKS = 64;
export const MOST_BINS = 2000;

/** Which times and tracks are in sight. Its width is that of `scale`. */
export interface Viewport {
  element: RefObject<HTMLDivElement>;
  labelWidth: number;
  height: number;
  scrollTop: number;
  setScrollTop: (top: number) => void;
  zoom: Zoom;
  scale: Scale;
  selected: Range | undefined;
}

export function useViewport(
  state: URLSearchParams,
  elapsed_s: number,
  labelWidth: number,
): Viewport {
  const element = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(element);
  const [scrollTop, setScrollTop] = useState(0);
  const zoom = useZoom(state, elapsed_s);
  const scale = scaleOf(zoom.visible, Math.max(0, width - labelWidth));
  const selected = selectedRange(state, elapsed_s);
  return { element, labelWidth, height, scrollTop, setScrollTop, zoom, scale, selected };
}

/** Its points are counted from the top left of the header's canvas. */
export interface Picture {
  headerHeight: number;
  /** Of all tracks. */
  height: number;
  corner: ComponentChildren;
  labels: ComponentChildren;
  paintHeader: (surface: Surface) => void;
  paintTracks: (surface: Surface) => void;
  describe: (point: Point) => Tip | undefined;
  /** A double-click on a track. */
  onOpen?: (point: Point) => void;
}

function Rows({ viewport, picture }: { viewport: Viewport; picture: Picture }) {
  const { scale, zoom, selected } = viewport;
  const { headerHeight, height } = picture;
  const drawnHeight = clamp(viewport.height - headerHeight, 0, height);
  return (
    <div class="timeline-rows" style={{ height: headerHeight + height }}>
      <div class="timeline-fixed">
        <div class="timeline-header">
          <div class="timeline-corner">{picture.corner}</div>
          <Canvas width={scale.width} height={headerHeight} paint={picture.paintHeader} />
        </div>
        <Canvas width={scale.width} height={drawnHeight} paint={picture.paintTracks} />
        <PlotOverlay
          scale={scale}
          zoom={zoom}
          selected={selected}
          height={headerHeight + drawnHeight}
          describe={picture.describe}
        />
      </div>
      {picture.labels}
    </div>
  );
}

interface Props {
  label: string;
  viewport: Viewport;
  /** Absent until the first answer. */
  picture: Picture | undefined;
  loading: boolean;
  failed: boolean;
}

export function TrackScroller({ label, viewport, picture, loading, failed }: Props) {
  const { element, labelWidth, zoom, scale, selected } = viewport;
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape" && selected) selectRange(undefined);
    else if (event.key === "Enter" && event.target === element.current)
      selectRange(zoom.visible, scale.pixel_s);
    else if (!zoomByKey(zoom, event.key)) return;
    event.preventDefault();
  };
  const onDblClick = (event: MouseEvent): void => {
    const { x, y } = pointIn(event.currentTarget as Element, event);
    if (picture && x >= labelWidth && y >= picture.headerHeight)
      picture.onOpen?.({ x: x - labelWidth, y });
  };
  return (
    <div
      ref={element}
      class="timeline-scroller"
      style={{ scrollPaddingTop: picture?.headerHeight }}
      role="application"
      aria-label={label}
      aria-description="Plus and minus zoom, left and right pan, 0 shows the whole run, Enter selects what is shown, and Escape clears the range."
      aria-busy={loading}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: an application takes keys
      tabIndex={0}
      onScroll={(event) => viewport.setScrollTop(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
      onDblClick={onDblClick}
    >
      {picture ? <Rows viewport={viewport} picture={picture} /> : !failed && <Loading />}
    </div>
  );
}
