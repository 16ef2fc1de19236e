// Who sent how much to whom. In a large job a cell is a block of ranks, which a click opens.
import { useMemo, useRef, useState } from "preact/hooks";
import { useQuery } from "../api/client";
import type { Matrix } from "../api/mpi";
import { Canvas, clamp, useSize } from "../canvas/canvas";
import { Grid } from "../components/grid";
import { EmptyState, Loaded } from "../components/states";
import { countOf, formatBytes, formatCount, formatDuration } from "../format";
import { navigate } from "../location";
import type { ViewProps } from "../view";
import {
  type Cell,
  cellsOf,
  cellsPerSide,
  type HeatMap,
  heatScale,
  MARGIN,
  paintRamp,
  QUANTITIES,
  type Quantity,
  ranksText,
} from "./heat";
import { cellAt, LEAST_SPAN, type Pair, Plot, type PlotProps, zoom } from "./matrix-plot";
import "./mpi.css";

const LARGEST_CELL = 120;

function RampLegend({ quantity, scale }: HeatMap) {
  const text = (place: number) =>
    quantity.format(
      quantity.key === "time_s" ? scale.value(place) : Math.round(scale.value(place)),
    );
  return (
    <figure class="matrix-legend" aria-label="Legend">
      <Canvas width={240} height={10} paint={paintRamp} />
      <figcaption>
        {[0, 0.5, 1].map((place) => (
          <span key={place}>{text(place)}</span>
        ))}
      </figcaption>
    </figure>
  );
}

function Pairs({ map, cursor, setCursor }: PlotProps) {
  const { matrix, cells } = map;
  const total = (key: Quantity["key"]) => cells.reduce((sum, cell) => sum + cell[key], 0);
  const rank = (title: string, key: keyof Pair) => ({
    title,
    width: "minmax(78px, 1fr)",
    cell: (cell: Cell) => ranksText(matrix, cell[key]),
  });
  const amounts = QUANTITIES.map((quantity) => ({
    title: quantity.title,
    width: "minmax(92px, 1fr)",
    number: true,
    sorted: quantity === map.quantity ? ("descending" as const) : undefined,
    onSort: () => navigate({ quantity: quantity.name }),
    cell: (cell: Cell) => quantity.format(cell[quantity.key]),
  }));
  return (
    <aside class="matrix-pairs">
      <header>
        <h2>
          {countOf(total("count"), "message")}, {formatBytes(total("bytes"))}
        </h2>
        <p class="muted">
          Point-to-point only. The calls that sent them took {formatDuration(total("time_s"))}.
        </p>
        <RampLegend {...map} />
      </header>
      <Grid
        label="Pairs of ranks"
        passive
        rows={cells}
        columns={[rank("Sender", "sender"), rank("Receiver", "receiver"), ...amounts]}
        selected={cursor ? cells.indexOf(cellAt(map, cursor)) : -1}
        onSelect={(index) => cells[index] && setCursor(cells[index])}
        onOpen={(cell) => zoom(matrix, 1 / 4, cell)}
      />
    </aside>
  );
}

function Picture(props: { matrix: Matrix; quantity: Quantity; logarithmic: boolean }) {
  const { matrix, quantity, logarithmic } = props;
  const frame = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(frame);
  const [cursor, setCursor] = useState<Pair>();
  const map = useMemo(() => {
    const cells = cellsOf(matrix).sort((a, b) => b[quantity.key] - a[quantity.key]);
    const room = Math.min(width - MARGIN.x - 32, height - MARGIN.y - 48);
    const side = clamp(room, 128, LARGEST_CELL * cellsPerSide(matrix));
    return { matrix, cells, quantity, side, scale: heatScale(matrix[quantity.key], logarithmic) };
  }, [matrix, quantity, logarithmic, width, height]);
  const shared = { map, cursor, setCursor };
  return (
    <div class="split">
      <div class="matrix-frame" ref={frame}>
        <Plot {...shared} />
      </div>
      {map.cells.length ? (
        <Pairs {...shared} />
      ) : (
        <aside class="matrix-pairs">
          <EmptyState title="No messages">
            These ranks sent no point-to-point message that the filters keep.
          </EmptyState>
        </aside>
      )}
    </div>
  );
}

function ZoomControls({ matrix }: { matrix: Matrix }) {
  const whole = matrix.span >= matrix.ranks;
  if (matrix.ranks <= LEAST_SPAN) return null;
  return (
    <div class="actions">
      <button
        type="button"
        aria-label="Zoom in"
        disabled={matrix.span <= LEAST_SPAN}
        onClick={() => zoom(matrix, 1 / 2)}
      >
        +
      </button>
      <button type="button" aria-label="Zoom out" disabled={whole} onClick={() => zoom(matrix, 2)}>
        −
      </button>
      <button type="button" disabled={whole} onClick={() => navigate({ block: "" })}>
        All {formatCount(matrix.ranks)} ranks
      </button>
      {matrix.block > 1 && (
        <span class="muted">
          A cell sums {matrix.block} senders by {matrix.block} receivers
        </span>
      )}
    </div>
  );
}

export function MatrixView({ selection, state }: ViewProps) {
  const [sender, receiver, span] = state.get("block")?.split(":") ?? [];
  const answer = useQuery<Matrix>("matrix", { ...selection, sender, receiver, span });
  const quantity = QUANTITIES.find(({ name }) => name === state.get("quantity")) ?? QUANTITIES[0];
  const logarithmic = state.get("scale") === "log";
  return (
    <div class="view">
      <div class="toolbar">
        <label>
          Show
          <select
            value={quantity.name}
            onChange={(event) => navigate({ quantity: event.currentTarget.value })}
          >
            {QUANTITIES.map(({ name, title }) => (
              <option key={name} value={name}>
                {title}
              </option>
            ))}
          </select>
        </label>
        <label>
          <input
            type="checkbox"
            checked={logarithmic}
            onChange={() => navigate({ scale: logarithmic ? "" : "log" }, true)}
          />
          Logarithmic
        </label>
        {answer.data && <ZoomControls matrix={answer.data} />}
      </div>
      <Loaded answer={answer}>
        {(matrix) => <Picture matrix={matrix} quantity={quantity} logarithmic={logarithmic} />}
      </Loaded>
    </div>
  );
}
