// The layer over a plot in time that takes the pointer: it selects, pans, zooms and shows tooltips.
import { useState } from "preact/hooks";
import { clamp, type Point, pointIn } from "../canvas/canvas";
import { type Tip, Tooltip } from "../canvas/tooltip";
import { formatDuration } from "../format";
import { lengthOf, type Range, type Scale } from "./range";
import { selectRange } from "./selection";
import { type Zoom, zoomByWheel } from "./zoom";

/** In pixels: how near an end of the range takes hold of it, and how short a drag is a click. */
const GRIP = 4;

interface Props {
  scale: Scale;
  zoom: Zoom;
  selected: Range | undefined;
  height: number;
  describe: (point: Point) => Tip | undefined;
}

function Shade({ scale, range }: { scale: Scale; range: Range }) {
  const left = clamp(scale.x(range.from_s), -2, scale.width + 2);
  const width = clamp(scale.x(range.to_s), -2, scale.width + 2) - left;
  return (
    <div class="timeline-shade" style={{ left, width }}>
      {width > 70 && <span>{formatDuration(lengthOf(range))}</span>}
    </div>
  );
}

export function PlotOverlay({ scale, zoom, selected, height, describe }: Props) {
  const [pointer, setPointer] = useState<{ inside: Point; at: Point }>();
  const [drag, setDrag] = useState<{ pans: boolean; startX: number; anchor_s: number }>();
  const locate = (event: MouseEvent): Point => pointIn(event.currentTarget as Element, event);
  const rangeTo = (x: number, anchor_s: number): Range => {
    const time_s = scale.time(clamp(x, 0, scale.width));
    return { from_s: Math.min(anchor_s, time_s), to_s: Math.max(anchor_s, time_s) };
  };
  /** If `x` is at one end of the selected range, its other end. */
  const farEnd = (x: number): number | undefined => {
    if (selected && Math.abs(scale.x(selected.from_s) - x) <= GRIP) return selected.to_s;
    if (selected && Math.abs(scale.x(selected.to_s) - x) <= GRIP) return selected.from_s;
    return undefined;
  };

  const onPointerDown = (event: PointerEvent): void => {
    if (event.button > 1) return;
    const { x } = locate(event);
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
    const pans = event.shiftKey || event.button === 1;
    setDrag({ pans, startX: x, anchor_s: farEnd(x) ?? scale.time(x) });
  };
  const onPointerMove = (event: PointerEvent): void => {
    const inside = locate(event);
    if (drag?.pans && pointer) zoom.pan((pointer.inside.x - inside.x) / scale.width);
    setPointer({ inside, at: { x: event.clientX, y: event.clientY } });
  };
  const onPointerUp = (event: PointerEvent): void => {
    const { x } = locate(event);
    if (drag && !drag.pans && Math.abs(x - drag.startX) > GRIP) {
      selectRange(rangeTo(x, drag.anchor_s), scale.pixel_s);
    }
    setDrag(undefined);
  };

  const x = pointer?.inside.x;
  const selecting = drag && !drag.pans && x !== undefined && Math.abs(x - drag.startX) > GRIP;
  const shown = selecting ? rangeTo(x, drag.anchor_s) : selected;
  const gripping = x !== undefined && farEnd(x) !== undefined;
  const cursor = drag?.pans ? "grabbing" : gripping || selecting ? "ew-resize" : "crosshair";
  const tip = pointer && !drag && describe(pointer.inside);
  return (
    <div
      class="timeline-overlay"
      style={{ width: scale.width, height, cursor }}
      onPointerDown={onPointerDown}
      onPointerMove={onPointerMove}
      onPointerUp={onPointerUp}
      onPointerCancel={() => setDrag(undefined)}
      onPointerLeave={() => setPointer(undefined)}
      onWheel={(event) => zoomByWheel(zoom, event, locate(event).x, scale.width)}
    >
      {shown && <Shade scale={scale} range={shown} />}
      {pointer && !drag && <div class="timeline-hairline" style={{ left: x }} />}
      {tip && <Tooltip tip={tip} at={pointer.at} />}
    </div>
  );
}
