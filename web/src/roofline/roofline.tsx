// The chart beside the chosen loop's figures and source, above the table. It needs no server.
import { useState } from "preact/hooks";
import type { Roofline } from "../api/roofline";
import type { Table } from "../api/types";
import { Legend } from "../canvas/legend";
import { cellOf, DataTable } from "../components/table";
import { Chart, middleOf, ZOOM_STEP } from "./chart";
import { dotsOf, type Frame, frameAround, linesOf, tipOf, zoomed } from "./model";
import "./roofline.css";

const PRECISIONS = { Double: ["DP"], Single: ["SP"], Both: ["DP", "SP"] };
type Precision = keyof typeof PRECISIONS;

interface PanelProps {
  table: Table;
  roofline: Roofline;
  /** Shows all of the source of the loop with this ID, where the page can. */
  onOpen?: (loop: number) => void;
}

export function RooflinePanel({ table, roofline, onOpen }: PanelProps) {
  const cell = (index: number, title: string) => {
    const row = table.rows[index];
    return row ? cellOf(table, row, title) : null;
  };
  const dots = dotsOf(table, roofline.roofs);
  const first = dots[0]?.index ?? 0;
  const teams = [...new Set(roofline.roofs.map(({ threads }) => threads))];
  const [selected, setSelected] = useState(first);
  const [precision, setPrecision] = useState<Precision>(
    cell(first, "Precision") === "Single" ? "Single" : "Double",
  );
  const [threads, setThreads] = useState(Number(cell(first, "Threads")) > 1 ? teams.at(-1) : 1);
  const [chosenFrame, setFrame] = useState<Frame>();
  const lines = linesOf(
    roofline.roofs.filter(
      (roof) =>
        roof.threads === threads &&
        (roof.is_bandwidth || PRECISIONS[precision].some((start) => roof.name.startsWith(start))),
    ),
  );
  const frame = chosenFrame ?? frameAround(dots, lines);
  const zoom = (factor: number) => setFrame(zoomed(frame, factor, middleOf(frame)));
  const open =
    onOpen && ((index: number) => cell(index, "ID") && onOpen(Number(cell(index, "ID"))));
  return (
    <>
      <div class="toolbar">
        <label>
          Precision
          <select
            value={precision}
            onChange={(event) => setPrecision(event.currentTarget.value as Precision)}
          >
            {Object.keys(PRECISIONS).map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        <label>
          Roofs of
          <select
            value={threads}
            onChange={(event) => setThreads(Number(event.currentTarget.value))}
          >
            {teams.map((count) => (
              <option key={count} value={count}>
                {count > 1 ? `each of ${count} threads` : "one thread alone"}
              </option>
            ))}
          </select>
        </label>
        <button type="button" title="Or the wheel, or +" onClick={() => zoom(1 / ZOOM_STEP)}>
          Zoom in
        </button>
        <button type="button" title="Or the wheel, or -" onClick={() => zoom(ZOOM_STEP)}>
          Zoom out
        </button>
        <button
          type="button"
          title="Or 0"
          disabled={!chosenFrame}
          onClick={() => setFrame(undefined)}
        >
          Show all
        </button>
        <Legend
          entries={[
            { label: "Under a bandwidth roof", ink: "sky" },
            { label: "Under an arithmetic roof", ink: "orange" },
          ]}
        />
        <span class="muted">A dot's area is its loop's time.</span>
      </div>
      <div class="roofline">
        <Chart
          {...{ dots, lines, frame, selected }}
          onFrame={setFrame}
          onSelect={setSelected}
          onOpen={open}
        />
        <Details {...{ table, roofline, selected }} onOpen={open} />
      </div>
      <div class="view roofline-table">
        <DataTable
          table={table}
          label="Roofline"
          selected={selected}
          onSelect={setSelected}
          onOpen={(row) => open?.(table.rows.indexOf(row))}
        />
      </div>
    </>
  );
}

interface DetailsProps extends Omit<PanelProps, "onOpen"> {
  selected: number;
  onOpen: ((index: number) => void) | undefined;
}

function Details({ table, roofline, selected, onOpen }: DetailsProps) {
  const row = table.rows[selected];
  if (!row) return null;
  const { title, facts } = tipOf(table, row);
  const id = cellOf(table, row, "ID");
  const excerpt = roofline.excerpts.find(({ loop }) => loop === id);
  return (
    <section class="roofline-details" aria-label="Chosen loop" aria-live="polite">
      <strong>{title}</strong>
      <dl>
        {facts.flatMap(([name, value]) => [
          <dt key={name}>{name}</dt>,
          <dd key={`${name} value`}>{value}</dd>,
        ])}
      </dl>
      {onOpen && id !== null && (
        <button type="button" title="Or Enter, or a double click" onClick={() => onOpen(selected)}>
          Open source and assembly
        </button>
      )}
      {excerpt && (
        <pre>
          {excerpt.lines.map((text, index) => (
            <div key={index}>
              <span class="muted">{String(excerpt.first_line + index).padStart(4)}</span> {text}
            </div>
          ))}
        </pre>
      )}
    </section>
  );
}
