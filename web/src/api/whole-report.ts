import { formatCount } from "../format";
import { type Answer, get, type Parameters, toQuery, useAnswer } from "./client";
import type { Table } from "./types";

const PAGE_ROWS = 5000;
const ROW_LIMIT = 50_000;

async function fetchAllRows(query: Parameters, signal: AbortSignal): Promise<Table> {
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

/** All the pages of a report, as one table. */
export function useWholeReport(query: Parameters): Answer<Table> {
  return useAnswer(toQuery(query), (signal) => fetchAllRows(query, signal));
}
