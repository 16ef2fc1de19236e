// What the cells of all grids are made of.
import { formatAmount, formatPercent, shareOf, type Unit } from "../format";
import type { GridColumn } from "./grid";
import "./cells.css";

const LONG_NAME = 72;
export const BAR_WIDTH = "260px";
export const NARROW_BAR_WIDTH = "196px";

/** A smaller number of bytes may have more digits. */
function digitsOf(longest: number, unit: Unit | undefined): number {
  return unit === "bytes" ? "1023.9 MiB".length : formatAmount(longest, unit).length;
}

/** Zeros recede, so that the eye finds the rest. */
export function Amount({ value, unit }: { value: number; unit?: Unit | undefined }) {
  return <span class={value ? undefined : "zero"}>{formatAmount(value, unit)}</span>;
}

/** A time and its share of `whole`, beside a bar that is full at `longest`. */
export function TimeBar(props: {
  value: number;
  whole: number;
  longest: number;
  unit?: Unit | undefined;
}) {
  const { value, whole, longest, unit } = props;
  return (
    <span
      class="time-bar"
      style={{
        "--share": Math.min(1, shareOf(value, longest)),
        "--digits": digitsOf(longest, unit),
      }}
    >
      <Amount value={value} unit={unit} />{" "}
      <span class={value ? "muted" : "zero"}>{formatPercent(shareOf(value, whole))}</span>
    </span>
  );
}

export function largest<T>(rows: T[], value: (row: T) => number): number {
  return rows.reduce((most, row) => Math.max(most, value(row)), 0);
}

export function barColumn<T>(
  title: string,
  rows: T[],
  value: (row: T) => number,
  whole: number,
  unit?: Unit,
): GridColumn<T> {
  const longest = largest(rows, value);
  const cell = (row: T) => (
    <TimeBar value={value(row)} whole={whole} longest={longest} unit={unit} />
  );
  return { title, width: BAR_WIDTH, number: true, cell };
}

export function timeColumn<T>(
  title: string,
  rows: T[],
  value: (row: T) => number,
  unit?: Unit,
): GridColumn<T> {
  const cell = (row: T) => <Amount value={value(row)} unit={unit} />;
  return { title, width: widthForTime(title, largest(rows, value), unit), number: true, cell };
}

/** Wide enough for the title with its sort mark, and for this many digits. */
export function widthFor(title: string, digits: number): string {
  return `${Math.ceil(Math.max(6.8 * title.length + 14, 8.4 * digits)) + 20}px`;
}

export function widthForTime(title: string, longest: number, unit?: Unit): string {
  return widthFor(title, digitsOf(longest, unit));
}

export function Text({ text, muted }: { text: string; muted?: boolean }) {
  return (
    <span class={muted ? "muted" : undefined} title={text}>
      {text}
    </span>
  );
}

/** Its scopes recede, and a long name loses its template arguments. */
export function FunctionName({ name }: { name: string }) {
  const shown = name.length > LONG_NAME ? withoutTemplateArguments(name) : name;
  const scopes = /^(?:(?:[\w$]+(?:<[^<>]*>)?|\(anonymous namespace\))::)+/.exec(shown)?.[0] ?? "";
  return (
    <span
      title={name}
      class={isMarker(name) && !name.startsWith("[loop in ") ? "muted" : undefined}
    >
      {scopes && <span class="muted">{scopes}</span>}
      {shown.slice(scopes.length)}
    </span>
  );
}

/** Such as [unattributed], which stands where no function is known. */
export function isMarker(name: string): boolean {
  return name.startsWith("[");
}

function withoutTemplateArguments(name: string): string {
  let kept = "";
  let depth = 0;
  for (const character of name) {
    if (!depth) kept += character;
    if (character === "<" && (depth || /\w<$/.test(kept.slice(-2)))) depth++;
    else if (character === ">" && depth && !--depth) kept += "…>";
  }
  return depth ? name : kept;
}
