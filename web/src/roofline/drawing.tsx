// The chart's axes and roofs, as SVG.
import type { Point, Size } from "../canvas/canvas";
import { type Frame, figure, type Line, ticksBetween } from "./model";

export const INSET = { left: 62, right: 14, top: 10, bottom: 42 };
const LABEL_GAP_PX = 13;

/** Between a frame's logarithms and the pixels of the area within the axes. */
export class Scale {
  readonly width: number;
  readonly height: number;

  constructor(
    readonly frame: Frame,
    size: Size,
  ) {
    this.width = Math.max(1, size.width - INSET.left - INSET.right);
    this.height = Math.max(1, size.height - INSET.top - INSET.bottom);
  }

  x(value: number): number {
    const { left, right } = this.frame;
    return Number.isFinite(value) ? ((value - left) / (right - left)) * this.width : this.width;
  }

  y(value: number): number {
    const { bottom, top } = this.frame;
    return ((top - value) / (top - bottom)) * this.height;
  }

  /** For a pixel of the whole chart. */
  valueAt({ x, y }: Point): Point {
    const { left, right, bottom, top } = this.frame;
    return {
      x: left + ((x - INSET.left) / this.width) * (right - left),
      y: top - ((y - INSET.top) / this.height) * (top - bottom),
    };
  }
}

export function Axes({ scale }: { scale: Scale }) {
  const { frame, width, height } = scale;
  return (
    <g class="roofline-axes">
      {ticksBetween(frame.left, frame.right).map((tick) => (
        <g key={tick} transform={`translate(${scale.x(Math.log10(tick))} 0)`}>
          <line y2={height} />
          <text y={height + 16}>{figure(tick)}</text>
        </g>
      ))}
      {ticksBetween(frame.bottom, frame.top).map((tick) => (
        <g key={`y${tick}`} transform={`translate(0 ${scale.y(Math.log10(tick))})`}>
          <line x2={width} />
          <text class="end" x={-6} y={4}>
            {figure(tick)}
          </text>
        </g>
      ))}
      <rect width={width} height={height} />
      <text x={width / 2} y={height + 34}>
        Arithmetic intensity (FLOP/byte)
      </text>
      <text transform={`translate(-48 ${height / 2}) rotate(-90)`}>GFLOPS per thread</text>
    </g>
  );
}

/** From the lower left corner of the frame up to its knee. */
function Slope({ line: { knee, label }, scale }: { line: Line; scale: Scale }) {
  const run = Math.max(0, Math.min(knee.x - scale.frame.left, knee.y - scale.frame.bottom));
  const [x1, y1] = [scale.x(knee.x - run), scale.y(knee.y - run)];
  const [x2, y2] = [scale.x(knee.x), scale.y(knee.y)];
  const degrees = (Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI;
  return (
    <g class="roof by-bandwidth">
      <line x1={x1} y1={y1} x2={x2} y2={y2} />
      {run > 0 && (
        <text transform={`translate(${x1} ${y1}) rotate(${degrees})`} x={24} y={-4}>
          {label}
        </text>
      )}
    </g>
  );
}

export function Roofs({ lines, scale }: { lines: Line[]; scale: Scale }) {
  const flat = lines.filter(({ roof }) => !roof.is_bandwidth).sort((a, b) => b.knee.y - a.knee.y);
  // Roofs may coincide, so a label moves down until it is clear of the one above.
  let free = -Infinity;
  return (
    <>
      {lines.map(
        (line) => line.roof.is_bandwidth && <Slope key={line.label} line={line} scale={scale} />,
      )}
      {flat.map(({ knee, label }) => {
        const y = scale.y(knee.y);
        const baseline = y - 4 >= free ? y - 4 : Math.max(free, y + LABEL_GAP_PX);
        free = baseline + LABEL_GAP_PX;
        return (
          <g key={label} class="roof">
            <line x1={Math.min(scale.x(knee.x), scale.width)} x2={scale.width} y1={y} y2={y} />
            <text class="end" x={scale.width - 24} y={baseline}>
              {label}
            </text>
          </g>
        );
      })}
    </>
  );
}
