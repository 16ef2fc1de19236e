// The log-log chart: its dots, and what the pointer and the keys do.
import { useRef, useState } from "preact/hooks";
import { type Point, pointIn, useSize } from "../canvas/canvas";
import { type Tip, Tooltip } from "../canvas/tooltip";
import { Axes, INSET, Roofs, Scale } from "./drawing";
import { type Dot, type Frame, type Line, moved, zoomed } from "./model";

const LEAST_RADIUS_PX = 4;
const MOST_RADIUS_PX = 15;
const LABEL_LENGTH = 40;
export const ZOOM_STEP = 1.5;

interface ChartProps {
  dots: Dot[];
  lines: Line[];
  frame: Frame;
  /** Undefined shows everything again. */
  onFrame: (frame: Frame | undefined) => void;
  /** These are indexes of rows. */
  selected: number;
  onSelect: (index: number) => void;
  onOpen: ((index: number) => void) | undefined;
}

export function middleOf(frame: Frame): Point {
  return { x: (frame.left + frame.right) / 2, y: (frame.bottom + frame.top) / 2 };
}

function keyActions({ dots, frame, onFrame, selected, onSelect, onOpen }: ChartProps) {
  const current = dots.find(({ index }) => index === selected);
  const middle = middleOf(frame);
  const focus = { x: Math.min(current?.x ?? middle.x, frame.right), y: current?.y ?? middle.y };
  const step = (axis: "x" | "y", by: number) => () => {
    const order = [...dots].sort((a, b) => a[axis] - b[axis] || 0);
    const next = order[current ? order.indexOf(current) + by : 0];
    if (!next) return;
    onSelect(next.index);
    const x = Number.isFinite(next.x) ? next.x : middle.x;
    if (x < frame.left || x > frame.right || next.y < frame.bottom || next.y > frame.top) {
      onFrame(moved(frame, { x: x - middle.x, y: next.y - middle.y }));
    }
  };
  const closer = () => onFrame(zoomed(frame, 1 / ZOOM_STEP, focus));
  const actions: Record<string, () => void> = {
    ArrowLeft: step("x", -1),
    ArrowRight: step("x", 1),
    ArrowDown: step("y", -1),
    ArrowUp: step("y", 1),
    "+": closer,
    "=": closer,
    "-": () => onFrame(zoomed(frame, ZOOM_STEP, focus)),
    "0": () => onFrame(undefined),
    Enter: () => onOpen?.(selected),
  };
  return actions;
}

export function Chart(props: ChartProps) {
  const { dots, frame, onFrame, selected } = props;
  const element = useRef<HTMLDivElement>(null);
  const grip = useRef<Point>();
  const size = useSize(element);
  const [hover, setHover] = useState<{ tip: Tip; at: Point }>();
  const scale = new Scale(frame, size);
  const valueAt = (event: MouseEvent) =>
    scale.valueAt(pointIn(event.currentTarget as Element, event));
  const longest = Math.max(...dots.map(({ seconds }) => seconds));
  const radiusOf = (dot: Dot) =>
    Math.max(LEAST_RADIUS_PX, MOST_RADIUS_PX * Math.sqrt(dot.seconds / longest));
  const current = dots.find(({ index }) => index === selected);
  const isOnRight = current && scale.x(current.x) > scale.width * 0.7;
  return (
    <div
      ref={element}
      class="roofline-chart"
      role="application"
      aria-label="Roofline chart"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys
      tabIndex={0}
      onKeyDown={(event) => {
        const action = keyActions(props)[event.key];
        if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        event.stopPropagation();
        action();
      }}
      onWheel={(event) => {
        event.preventDefault();
        onFrame(zoomed(frame, 1.15 ** Math.sign(event.deltaY), valueAt(event)));
      }}
      onPointerDown={(event) => {
        grip.current = valueAt(event);
      }}
      onPointerMove={(event) => {
        if (event.buttons !== 1) grip.current = undefined;
        if (!grip.current) return;
        const { x, y } = valueAt(event);
        onFrame(moved(frame, { x: grip.current.x - x, y: grip.current.y - y }));
      }}
    >
      <svg width={size.width} height={size.height} aria-hidden="true">
        <g transform={`translate(${INSET.left} ${INSET.top})`}>
          <Axes scale={scale} />
          <svg width={scale.width} height={scale.height} aria-hidden="true">
            <Roofs lines={props.lines} scale={scale} />
            {[...dots]
              .sort((a, b) => b.seconds - a.seconds)
              .map((dot) => (
                // biome-ignore lint/a11y/noStaticElementInteractions: the chart has keys for these
                <circle
                  key={dot.index}
                  class={`dot${dot.byBandwidth ? " by-bandwidth" : ""}${dot === current ? " chosen" : ""}`}
                  data-loop={dot.tip.title}
                  cx={scale.x(dot.x)}
                  cy={scale.y(dot.y)}
                  r={radiusOf(dot)}
                  onPointerMove={({ clientX: x, clientY: y }) =>
                    setHover({ tip: dot.tip, at: { x, y } })
                  }
                  onPointerLeave={() => setHover(undefined)}
                  onClick={() => props.onSelect(dot.index)}
                  onDblClick={() => props.onOpen?.(dot.index)}
                />
              ))}
            {current && (
              <text
                class={isOnRight ? "dot-label end" : "dot-label"}
                x={scale.x(current.x) + (isOnRight ? -1 : 1) * (radiusOf(current) + 5)}
                y={scale.y(current.y) + 4}
              >
                {current.label.slice(0, LABEL_LENGTH)}
              </text>
            )}
          </svg>
        </g>
      </svg>
      {hover && <Tooltip {...hover} />}
    </div>
  );
}
