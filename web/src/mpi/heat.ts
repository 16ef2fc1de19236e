// The cells of the message matrix, their colours and their picture.
import type { Matrix } from "../api/mpi";
import { clamp, type Surface } from "../canvas/canvas";
import { formatBytes, formatCount, formatDuration } from "../format";

/** Room for the axes, left of the cells and above them. */
export const MARGIN = { x: 68, y: 42 };
const LEAST_TICK_DISTANCE = 44;

export interface Cell {
  sender: number;
  receiver: number;
  count: number;
  bytes: number;
  time_s: number;
}

export const QUANTITIES = [
  { name: "bytes", title: "Bytes", key: "bytes", format: formatBytes },
  { name: "count", title: "Messages", key: "count", format: formatCount },
  { name: "time", title: "Time", key: "time_s", format: formatDuration },
] as const;
export type Quantity = (typeof QUANTITIES)[number];

export function cellsOf(matrix: Matrix): Cell[] {
  return matrix.sender.map((sender, at) => ({
    sender,
    receiver: matrix.receiver[at] ?? 0,
    count: matrix.count[at] ?? 0,
    bytes: matrix.bytes[at] ?? 0,
    time_s: matrix.time_s[at] ?? 0,
  }));
}

/** The ranks of the block that begins with `first`: "7", or "8–15". */
export function ranksText({ block, ranks }: Matrix, first: number): string {
  const last = Math.min(first + block, ranks) - 1;
  return last > first ? `${first}–${last}` : String(first);
}

/** Between amounts and places on the colour ramp, from 0 to 1. */
export interface HeatScale {
  place(value: number): number;
  value(place: number): number;
}

export function heatScale(values: number[], logarithmic: boolean): HeatScale {
  const most = values.reduce((high, value) => Math.max(high, value), 0) || 1;
  if (!logarithmic) return { place: (value) => value / most, value: (place) => place * most };
  const least = values.reduce((low, value) => (value ? Math.min(low, value) : low), most);
  const width = Math.log(most / least);
  return {
    place: (value) => (width ? clamp(Math.log(value / least) / width, 0, 1) : 1),
    value: (place) => least * Math.exp(place * width),
  };
}

/** Its lightness changes one way only, so the order shows under any colour blindness. */
const RAMP = [
  [250, 224, 110],
  [134, 204, 128],
  [48, 158, 156],
  [46, 104, 166],
  [66, 52, 140],
];

/** The largest amounts stand out most from the background, be that light or dark. */
function heatOf({ palette }: Surface, place: number): { fill: string; isDark: boolean } {
  const onDark = Number(/\d+/.exec(palette.color("surface"))?.[0]) < 128;
  const at = (onDark ? 1 - place : place) * (RAMP.length - 1);
  const [low = [], high = []] = [RAMP[Math.floor(at)], RAMP[Math.ceil(at)]];
  const channels = low.map((value, index) => value + ((high[index] ?? 0) - value) * (at % 1));
  return { fill: `rgb(${channels.map(Math.round).join(" ")})`, isDark: at > 2.15 };
}

export function paintRamp(surface: Surface): void {
  for (let x = 0; x < surface.width; x++) {
    surface.context.fillStyle = heatOf(surface, x / surface.width).fill;
    surface.context.fillRect(x, 0, 2, surface.height);
  }
}

export interface HeatMap {
  matrix: Matrix;
  cells: Cell[];
  quantity: Quantity;
  scale: HeatScale;
  /** Of all cells together, in pixels. */
  side: number;
}

export function cellsPerSide({ span, block }: Matrix): number {
  return Math.ceil(span / block);
}

function paintAxes({ context, palette }: Surface, { matrix, side }: HeatMap): void {
  const count = cellsPerSide(matrix);
  const size = side / count;
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(LEAST_TICK_DISTANCE / size)));
  context.fillStyle = palette.color("muted");
  for (let index = 0; index < count; index += step) {
    const at = (index + 0.5) * size;
    context.textAlign = "center";
    const receiver = matrix.first_receiver + index * matrix.block;
    context.fillText(String(receiver), MARGIN.x + at, MARGIN.y - 12);
    context.fillRect(Math.floor(MARGIN.x + at), MARGIN.y - 4, 1, 3);
    context.textAlign = "right";
    const sender = matrix.first_sender + index * matrix.block;
    context.fillText(String(sender), MARGIN.x - 8, MARGIN.y + at);
    context.fillRect(MARGIN.x - 4, Math.floor(MARGIN.y + at), 3, 1);
  }
  context.fillStyle = palette.color("text");
  context.textAlign = "center";
  context.fillText("Receiver", MARGIN.x + side / 2, 9);
  context.save();
  context.rotate(-Math.PI / 2);
  context.fillText("Sender", -MARGIN.y - side / 2, 14);
  context.restore();
}

export function paintHeatMap(surface: Surface, map: HeatMap): void {
  const { context, palette } = surface;
  const { matrix, quantity, side } = map;
  const size = side / cellsPerSide(matrix);
  const gap = size >= 10 ? 1 : 0;
  paintAxes(surface, map);
  context.translate(MARGIN.x, MARGIN.y);
  context.fillStyle = palette.color("raised", 0.6);
  context.fillRect(0, 0, side, side);
  const edge = (index: number) => Math.round(index * size);
  for (const cell of map.cells) {
    const column = (cell.receiver - matrix.first_receiver) / matrix.block;
    const row = (cell.sender - matrix.first_sender) / matrix.block;
    const [x, y] = [edge(column), edge(row)];
    const { fill, isDark } = heatOf(surface, map.scale.place(cell[quantity.key]));
    context.fillStyle = fill;
    context.fillRect(x, y, edge(column + 1) - x, edge(row + 1) - y);
    if (size < 58) continue;
    context.fillStyle = isDark ? "white" : palette.color("on-pastel");
    context.fillText(quantity.format(cell[quantity.key]), x + size / 2, y + size / 2, size - 4);
  }
  context.fillStyle = palette.color("surface");
  for (let index = 1; gap && index < cellsPerSide(matrix); index++) {
    context.fillRect(edge(index), 0, gap, side);
    context.fillRect(0, edge(index), side, gap);
  }
}
