// The reports source and assembly, as lines that can be linked to each other.
import { useEffect, useState } from "preact/hooks";
import { type Answer, get, type Parameters, toQuery } from "../../api/client";
import type { Row, Table } from "../../api/types";
import { largest } from "../../components/cells";
import { cellOf, formatAddress } from "../../components/table";
import { formatCount } from "../../format";

const PAGE_ROWS = 5000;
const ROW_LIMIT = 50_000;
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

async function fetchListing(query: Parameters, signal: AbortSignal): Promise<Table> {
  const table = await get<Table>("report", { ...query, limit: PAGE_ROWS }, signal);
  while (table.has_more && table.rows.length < ROW_LIMIT) {
    const page = await get<Table>(
      "report",
      { ...query, offset: table.rows.length, limit: PAGE_ROWS },
      signal,
    );
    table.rows.push(...page.rows);
    table.has_more = page.has_more && page.rows.length > 0;
  }
  if (table.has_more)
    table.notes.push(`only the first ${formatCount(table.rows.length)} rows are shown`);
  return table;
}

/** All the pages of a report. */
export function useListing(query: Parameters): Answer<Table> {
  const key = toQuery(query);
  const [last, setLast] = useState<{ key?: string; data?: Table; error?: string }>({});
  useEffect(() => {
    const control = new AbortController();
    fetchListing(query, control.signal).then(
      (data) => control.signal.aborted || setLast({ key, data }),
      (error: Error) => control.signal.aborted || setLast({ key, error: error.message }),
    );
    return () => control.abort();
  }, [key]);
  return { ...last, loading: last.key !== key };
}
