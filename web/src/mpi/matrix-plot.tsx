// The heat map under the pointer and the keys. The URL has its part as `block=SENDER:RECEIVER:SPAN`.
import { useMemo, useState } from "preact/hooks";
import type { Matrix } from "../api/mpi";
import { Canvas, clamp, type Point, pointIn, type Surface } from "../canvas/canvas";
import { type Tip, Tooltip } from "../canvas/tooltip";
import { formatBytes } from "../format";
import { navigate } from "../location";
import {
  type Cell,
  cellsPerSide,
  type HeatMap,
  MARGIN,
  paintHeatMap,
  QUANTITIES,
  ranksText,
} from "./heat";

export const LEAST_SPAN = 8;
const STEPS: Record<string, [number, number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

export type Pair = Pick<Cell, "sender" | "receiver">;

function middleOf({ first_sender, first_receiver, span }: Matrix): Pair {
  return { sender: first_sender + span / 2, receiver: first_receiver + span / 2 };
}

/** Shows `factor` times as many ranks each way, around a pair. */
export function zoom(matrix: Matrix, factor: number, around = middleOf(matrix)): void {
  const span = Math.max(LEAST_SPAN, 2 ** Math.ceil(Math.log2(matrix.span * factor)));
  const grain = span / LEAST_SPAN;
  const first = (rank: number) =>
    clamp(Math.round((rank - span / 2) / grain) * grain, 0, matrix.ranks - span);
  const whole = span >= matrix.ranks;
  navigate({ block: whole ? "" : `${first(around.sender)}:${first(around.receiver)}:${span}` });
}

export function cellAt({ cells }: HeatMap, pair: Pair): Cell {
  const found = cells.find(
    (cell) => cell.sender === pair.sender && cell.receiver === pair.receiver,
  );
  return found ?? { ...pair, count: 0, bytes: 0, time_s: 0 };
}

function describe(map: HeatMap, pair: Pair): Tip {
  const { matrix } = map;
  const cell = cellAt(map, pair);
  const noun = matrix.block > 1 ? "ranks" : "rank";
  const facts: Tip["facts"] = QUANTITIES.map(({ title, key, format }) => [
    title,
    format(cell[key]),
  ]);
  if (cell.count) facts.push(["Mean size", formatBytes(Math.round(cell.bytes / cell.count))]);
  return {
    title: `From ${noun} ${ranksText(matrix, pair.sender)} to ${noun} ${ranksText(matrix, pair.receiver)}`,
    facts,
    hint: matrix.span > LEAST_SPAN ? "Click to zoom in" : undefined,
  };
}

export interface PlotProps {
  map: HeatMap;
  cursor: Pair | undefined;
  setCursor: (pair: Pair) => void;
}

export function Plot({ map, cursor, setCursor }: PlotProps) {
  const { matrix, side } = map;
  const { first_sender, first_receiver, block } = matrix;
  const [pointer, setPointer] = useState<{ pair: Pair; at: Point }>();
  const paint = useMemo(() => (surface: Surface) => paintHeatMap(surface, map), [map]);
  const last = cellsPerSide(matrix) - 1;
  const size = side / (last + 1);
  const pairOf = (row: number, column: number): Pair => ({
    sender: first_sender + clamp(Math.floor(row), 0, last) * block,
    receiver: first_receiver + clamp(Math.floor(column), 0, last) * block,
  });
  const pairAt = (event: MouseEvent): Pair => {
    const { x, y } = pointIn(event.currentTarget as Element, event);
    return pairOf(y / size, x / size);
  };
  const placeOf = ({ sender, receiver }: Pair) =>
    [(sender - first_sender) / block, (receiver - first_receiver) / block] as const;
  const current = cursor && pairOf(...placeOf(cursor));
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const step = STEPS[event.key];
    const [row, column] = current ? placeOf(current) : [0, 0];
    const stride = current ? (event.shiftKey ? 8 : 1) : 0;
    if (step) setCursor(pairOf(row + step[0] * stride, column + step[1] * stride));
    else if (["Enter", "+", "="].includes(event.key)) zoom(matrix, 1 / 4, current);
    else if (["Backspace", "-"].includes(event.key)) zoom(matrix, 4);
    else if (["Escape", "0"].includes(event.key)) navigate({ block: "" });
    else return;
    setPointer(undefined);
    event.preventDefault();
  };
  const frame = (pair: Pair) => {
    const [row, column] = placeOf(pair);
    return { top: row * size, left: column * size, width: size, height: size };
  };
  const told = current && describe(map, current);
  return (
    <div class="matrix-plot">
      <Canvas width={MARGIN.x + side + 16} height={MARGIN.y + side + 8} paint={paint} />
      <div
        class="matrix-cells"
        style={{ left: MARGIN.x, top: MARGIN.y, width: side, height: side }}
        role="application"
        aria-label="Message matrix"
        aria-description="Arrows move between cells, Enter zooms in, Backspace zooms out, and Escape shows all ranks."
        // biome-ignore lint/a11y/noNoninteractiveTabindex: an application takes keys
        tabIndex={0}
        onKeyDown={onKeyDown}
        onPointerMove={(event) =>
          setPointer({ pair: pairAt(event), at: { x: event.clientX, y: event.clientY } })
        }
        onPointerLeave={() => setPointer(undefined)}
        onClick={(event) => {
          setCursor(pairAt(event));
          setPointer(undefined);
          if (matrix.span > LEAST_SPAN) zoom(matrix, 1 / 4, pairAt(event));
        }}
      >
        {pointer && <i class="matrix-hover" style={frame(pointer.pair)} />}
        {current && <i class="matrix-cursor" style={frame(current)} />}
      </div>
      {pointer && <Tooltip tip={describe(map, pointer.pair)} at={pointer.at} />}
      <p class="matrix-current" role="status" aria-label="Current cell">
        {told && `${told.title}: ${told.facts.map((fact) => fact.join(" ")).join(", ")}`}
      </p>
    </div>
  );
}
