// The reports source and assembly, as lines that can be linked to each other.
import type { Row, Table } from "../api/types";
import { largest } from "../components/cells";
import { cellOf, formatAddress } from "../components/table";

/** With less of its time in its own code, a function opens at its costliest call. */
const LEAST_OWN_SHARE = 0.05;

export interface Line {
  /** Links a source line and its instructions. Empty without line numbers. */
  place: string;
  file: string;
  number: number | null;
  address: string;
  text: string;
  self_s: number;
  total_s: number;
}

export function linesOf(
  table: Table,
  titles: { text: string; self: string; total: string },
): Line[] {
  return table.rows.map((row: Row) => {
    const cell = (title: string) => cellOf(table, row, title);
    const number = Number(cell("Source Line")) || null;
    const file = String(cell("Source File") ?? "");
    return {
      place: row.place ?? "",
      file,
      number,
      address: formatAddress(cell("Address")),
      text: String(cell(titles.text) ?? ""),
      self_s: Number(cell(titles.self)),
      total_s: Number(cell(titles.total)),
    };
  });
}

/** Those with time, hottest first. */
export function byHeat(lines: Line[]): Line[] {
  const own =
    largest(lines, (line) => line.self_s) >
    LEAST_OWN_SHARE * largest(lines, (line) => line.total_s);
  const heat = (line: Line) => (own ? line.self_s : line.total_s);
  return lines.filter(heat).sort((a, b) => heat(b) - heat(a));
}
