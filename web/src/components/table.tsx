// A report's table. It knows nothing of the server or the URL.
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Cell, Column, Row, Table } from "../api/types";
import { asSentence, formatDuration, formatMemory, type Unit } from "../format";
import { barColumn, FunctionName, largest, Text, timeColumn, widthFor } from "./cells";
import { Grid, type GridColumn, type GridProps } from "./grid";
import { EmptyState } from "./states";
import "./table.css";

const INDENT_PX = 10;
const DEEPEST_INDENT = 36;

export interface Sorting {
  title: string;
  descending: boolean;
}

interface DataTableProps
  extends Partial<Pick<GridProps<Row>, "selected" | "onSelect" | "onOpen" | "keys">> {
  table: Table;
  label: string;
  /** Also the columns that are blank, or meant for programs. */
  details?: boolean;
  /** Stands beside the notes. */
  footer?: ComponentChildren;
  sorting?: Sorting | undefined;
  /** Without it, the headers do not sort. */
  onSort?: ((sorting: Sorting) => void) | undefined;
}

export function DataTable({ table, details, footer, sorting, onSort, ...grid }: DataTableProps) {
  const [selected, setSelected] = useState(-1);
  if (!table.rows.length) {
    return (
      <EmptyState title="No rows">
        {table.notes.map(asSentence).join(" ") || "Nothing was recorded that the filters keep."}
        {footer}
      </EmptyState>
    );
  }
  const columns = table.columns.flatMap((column, index) => {
    const blank = table.rows.every((row) => (row.cells[index] ?? "") === "");
    if ((column.detail || blank) && !details) return [];
    const sorted = sorting?.title === column.title;
    const descending = sorted ? !sorting.descending : isNumeric(column);
    const order = sorting?.descending ? "descending" : "ascending";
    return {
      ...layOut(column, index, table.rows),
      sorted: sorted ? order : undefined,
      onSort: onSort && (() => onSort({ title: column.title, descending })),
    } satisfies GridColumn<Row>;
  });
  return (
    <>
      <Grid
        selected={selected}
        onSelect={setSelected}
        {...grid}
        columns={columns}
        rows={table.rows}
        attributes={(row) => ({ class: row.stressed ? "stressed" : undefined })}
      />
      <Notes notes={table.notes}>{footer}</Notes>
    </>
  );
}

/** For a table that has all its rows. One with a tree keeps its order. */
export function SortableTable({ table, label }: { table: Table; label: string }) {
  const [sorting, setSorting] = useState<Sorting>();
  const sorted = useMemo(() => {
    if (!sorting) return table;
    const index = table.columns.findIndex((column) => column.title === sorting.title);
    const sign = sorting.descending ? -1 : 1;
    const rows = [...table.rows].sort((a, b) => sign * compare(a.cells[index], b.cells[index]));
    return { ...table, rows };
  }, [table, sorting]);
  const onSort = table.columns.some((column) => column.tree) ? undefined : setSorting;
  return <DataTable table={sorted} label={label} sorting={sorting} onSort={onSort} />;
}

export function Notes({ notes, children }: { notes: string[]; children?: ComponentChildren }) {
  if (!notes.length && !children) return null;
  return (
    <div class="notes">
      <div role="note">
        {notes.map((note) => (
          <p key={note}>{asSentence(note)}</p>
        ))}
      </div>
      {children}
    </div>
  );
}

/** Null if the table has no such column. */
export function cellOf(table: Table, row: Row, title: string): Cell {
  return row.cells[table.columns.findIndex((column) => column.title === title)] ?? null;
}

export function formatAddress(cell: Cell): string {
  return typeof cell === "number" ? `0x${cell.toString(16)}` : (cell ?? "");
}

function compare(a: Cell | undefined, b: Cell | undefined): number {
  if (typeof a === "string" && typeof b === "string") return a.localeCompare(b);
  return Number(a ?? 0) - Number(b ?? 0);
}

export function wholeOf(column: Column | undefined): number {
  return column?.whole_s ?? column?.whole ?? 0;
}

function unitOf(column: Column): Unit {
  if (column.type !== "amount") return "seconds";
  return column.in_bytes ? "bytes" : "events";
}

function isNumeric(column: Column): boolean {
  return ["integer", "time", "amount", "duration", "real"].includes(column.type);
}

function textOf(column: Column, cell: Cell): string {
  if (column.type === "address") return formatAddress(cell);
  if (typeof cell !== "number") return column.tree ? (cell ?? "").trimStart() : (cell ?? "");
  if (column.type === "duration") return formatDuration(cell);
  if (column.in_bytes) return formatMemory(cell);
  return String(column.type === "real" ? Number(cell.toPrecision(9)) : cell);
}

function layOut(column: Column, index: number, rows: Row[]): GridColumn<Row> {
  const { title, type } = column;
  const value = (row: Row) => Number(row.cells[index] ?? 0);
  const text = (row: Row) => textOf(column, row.cells[index] ?? null);
  if (type === "time" || type === "amount") {
    const whole = wholeOf(column);
    const { cell, ...rest } =
      column.bar && whole
        ? barColumn(title, rows, value, whole, unitOf(column))
        : timeColumn(title, rows, value, unitOf(column));
    return { ...rest, cell: (row) => row.cells[index] !== null && cell(row) };
  }
  const length = largest(rows, (row) => text(row).length);
  if (isNumeric(column)) return { title, width: widthFor(title, length), number: true, cell: text };
  const content = (row: Row) => {
    if (type === "function") return <FunctionName name={text(row)} />;
    if (type === "code" || type === "address") return <span class="code">{text(row)}</span>;
    return <Text text={text(row)} muted={column.optional || column.detail} />;
  };
  const indented = (row: Row) => (
    <span style={{ paddingLeft: `${Math.min(row.depth, DEEPEST_INDENT) * INDENT_PX}px` }}>
      {content(row)}
    </span>
  );
  // Text columns share the spare room by their lengths.
  const weight = column.tree
    ? 120
    : Math.max(title.length, Math.min(length, column.optional ? 24 : 80));
  const least = widthFor(title, Math.min(length, column.optional ? 12 : 22));
  return { title, width: `minmax(${least}, ${weight}fr)`, cell: column.tree ? indented : content };
}
