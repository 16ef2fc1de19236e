// A function's source beside its instructions. Choosing a line in one marks its like in the other.

import { useMemo } from "preact/hooks";
import type { Answer } from "../api/client";
import type { LoopCode } from "../api/loops";
import type { Catalog, Table } from "../api/types";
import { useWholeReport } from "../api/whole-report";
import {
  Amount,
  FunctionName,
  largest,
  NARROW_BAR_WIDTH,
  Text,
  TimeBar,
  widthFor,
  widthForTime,
} from "../components/cells";
import { chosenMeasure, type Measure, MeasureChoice, measuresOf } from "../components/controls";
import { Grid, type GridColumn, type GridProps } from "../components/grid";
import { EmptyState, Loaded } from "../components/states";
import { cellOf, Notes, wholeOf } from "../components/table";
import { asSentence } from "../format";
import { navigate } from "../location";
import type { ViewProps } from "../view";
import { Instruction, SourceText } from "./code";
import { useCursor } from "./cursor";
import { byHeat, type Line, linesOf } from "./listing";
import { VersionMark, versionsOf } from "./versions";
import "./source.css";

const WIDEST_CODE = 200;
const MNEMONIC_PADDING = 6;

/** Without a chosen function, it shows the hottest. */
export function SourceView(props: ViewProps) {
  const chosen = props.state.get("source-object") ?? "";
  return <Listings {...props} key={chosen} sourceObject={chosen} />;
}

/** With a loop, they open at its hottest instruction and mark its blocks. */
export function Listings({
  catalog,
  selection,
  state,
  sourceObject,
  loop,
}: ViewProps & { sourceObject: string; loop?: LoopCode }) {
  const query = {
    ...selection,
    measure: state.has("measure") ? chosenMeasure(catalog, state).name : undefined,
    "source-object": sourceObject,
  };
  const source = useWholeReport({ ...query, report: "source" });
  const assembly = useWholeReport({ ...query, report: "assembly" });
  const measure = measureFor(source.data, catalog, state);
  const { selfTitle, totalTitle } = measure;
  const lines = useMemo(
    () =>
      source.data
        ? linesOf(source.data, { text: "Source", self: selfTitle, total: totalTitle })
        : [],
    [source.data, selfTitle, totalTitle],
  );
  const code = useMemo(
    () =>
      assembly.data
        ? linesOf(assembly.data, { text: "Assembly", self: selfTitle, total: totalTitle })
        : [],
    [assembly.data, selfTitle, totalTitle],
  );
  const hasSource = !source.data || lines.some((line) => line.place);
  const versions = useMemo(() => versionsOf(loop, code), [loop, code]);
  const start = byHeat([...versions.keys()])[0] ?? lines.find((each) => each.place === loop?.place);
  const cursor = useCursor(lines, code, state, start);
  const { line, instruction, choose } = cursor;
  const keys = { n: () => cursor.step(1), p: () => cursor.step(-1) };
  const showsAssembly = state.get("assembly") !== "off" || !hasSource;
  return (
    <div class="view">
      <div class="toolbar">
        <h2 class="source-title ellipsis">
          <FunctionName name={source.data?.function?.name ?? ""} />
        </h2>
        <span class="muted">{line && `${line.file}:${line.number}`}</span>
        <MeasureChoice catalog={catalog} measure={measure} />
        <label>
          <input
            type="checkbox"
            checked={showsAssembly}
            disabled={!hasSource}
            onChange={(event) =>
              navigate({ assembly: event.currentTarget.checked ? "" : "off" }, true)
            }
          />
          Show assembly
        </label>
        <div class="actions">
          <button type="button" onClick={cursor.toHottest}>
            Hottest line
          </button>
          <button type="button" title="The next hottest (N); P goes back" onClick={keys.n}>
            Next hot line
          </button>
        </div>
      </div>
      <div class="split">
        {hasSource && (
          <Pane
            label="Source"
            passive={loop !== undefined}
            answer={source}
            rows={lines}
            columns={sourceColumns(lines, source.data, measure)}
            selected={line ? lines.indexOf(line) : -1}
            onSelect={(index) => choose(lines[index])}
            keys={keys}
          />
        )}
        {showsAssembly && !source.error && (
          <Pane
            label="Assembly"
            passive={hasSource || loop !== undefined}
            answer={assembly}
            rows={code}
            columns={[
              ...versionColumn(code, versions),
              ...assemblyColumns(code, assembly.data, measure),
            ]}
            selected={instruction ? code.indexOf(instruction) : -1}
            onSelect={(index) => choose(code[index])}
            keys={keys}
            attributes={(each) => ({ class: each.place === line?.place ? "linked" : undefined })}
          />
        )}
      </div>
      {!hasSource && source.data?.function && <Notes notes={source.data.notes} />}
    </div>
  );
}

/** Unless one was chosen, the first in which the function has time: it may only have waited. */
function measureFor(table: Table | undefined, catalog: Catalog, state: URLSearchParams): Measure {
  const hasTime = ({ totalTitle }: Measure) =>
    table?.rows.some((row) => cellOf(table, row, totalTitle));
  const found = state.has("measure")
    ? undefined
    : [chosenMeasure(catalog, state), ...measuresOf(catalog)].find(hasTime);
  return found ?? chosenMeasure(catalog, state);
}

function Pane({ answer, ...grid }: GridProps<Line> & { answer: Answer<Table> }) {
  return (
    <div class={`view ${grid.label.toLowerCase()}-pane`}>
      <Loaded answer={answer}>
        {({ notes }) =>
          grid.rows.length ? (
            <>
              <Grid {...grid} />
              <Notes notes={notes} />
            </>
          ) : (
            <EmptyState title={`No ${grid.label.toLowerCase()}`}>
              {notes.map(asSentence).join(" ")}
            </EmptyState>
          )
        }
      </Loaded>
    </div>
  );
}

/** Code scrolls sideways rather than lose its end. */
function codeWidth(lines: Line[], padding: number): string {
  const length = Math.min(WIDEST_CODE, largest(lines, (line) => line.text.length) + padding);
  return `minmax(${Math.ceil(7.3 * length) + 20}px, 1fr)`;
}

function heatColumn(
  { selfTitle: title, unit }: Measure,
  lines: Line[],
  table: Table | undefined,
): GridColumn<Line> {
  const whole = wholeOf(table?.columns.find((column) => column.title === title));
  const longest = largest(lines, (line) => line.self_s);
  const cell = ({ self_s }: Line) =>
    self_s > 0 && <TimeBar unit={unit} value={self_s} whole={whole} longest={longest} />;
  return { title, width: NARROW_BAR_WIDTH, number: true, cell };
}

function sourceColumns(
  lines: Line[],
  table: Table | undefined,
  measure: Measure,
): GridColumn<Line>[] {
  const { totalTitle, unit } = measure;
  const files = new Set(lines.map((line) => line.file).filter(Boolean));
  const file: GridColumn<Line> = {
    title: "File",
    width: "130px",
    cell: (line) => <Text text={line.file} muted />,
  };
  const total: GridColumn<Line> = {
    title: totalTitle,
    width: widthForTime(
      totalTitle,
      largest(lines, (line) => line.total_s),
      unit,
    ),
    number: true,
    cell: (line) => line.total_s > 0 && <Amount unit={unit} value={line.total_s} />,
  };
  return [
    heatColumn(measure, lines, table),
    ...(lines.some((line) => line.total_s > line.self_s) ? [total] : []),
    ...(files.size > 1 ? [file] : []),
    {
      title: "Line",
      width: "60px",
      number: true,
      cell: (line) => <span class="code muted">{line.number}</span>,
    },
    {
      title: "Source",
      width: codeWidth(lines, 0),
      cell: (line) => <SourceText text={line.text} />,
    },
  ];
}

function versionColumn(code: Line[], versions: Map<Line, string>): GridColumn<Line>[] {
  const cell = (line: Line) => {
    const version = versions.get(line);
    const before = code[code.indexOf(line) - 1];
    return (
      version && (
        <VersionMark version={version} labelled={!before || versions.get(before) !== version} />
      )
    );
  };
  const longest = largest([...versions.values()], (version) => version.length);
  return versions.size
    ? [{ title: "Version", width: `${6.5 * Math.max(longest, 7) + 34}px`, cell }]
    : [];
}

function assemblyColumns(
  code: Line[],
  table: Table | undefined,
  measure: Measure,
): GridColumn<Line>[] {
  const digits = largest(code, (each) => each.address.length);
  const line: GridColumn<Line> = {
    title: "Line",
    width: "60px",
    number: true,
    cell: (each) => (
      <span class="code muted" title={each.file}>
        {each.number}
      </span>
    ),
  };
  return [
    heatColumn(measure, code, table),
    ...(code.some((each) => each.number) ? [line] : []),
    {
      title: "Address",
      width: widthFor("Address", digits),
      cell: (each) => <span class="code muted">{each.address}</span>,
    },
    {
      title: "Assembly",
      width: codeWidth(code, MNEMONIC_PADDING),
      cell: (each) => <Instruction text={each.text} />,
    },
  ];
}
