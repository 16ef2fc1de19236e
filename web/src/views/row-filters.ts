// Turns a row of a report into the filters that keep just its time.
import type { Row, Table } from "../api/types";
import { isMarker } from "../components/cells";
import { cellOf, formatAddress } from "../components/table";
import { functionOf } from "../filters";

/** For each key, the columns that can give a filter's value, the most exact first. */
const COLUMNS: Record<string, string[]> = {
  function: ["Function (Full)", "Function"],
  module: ["Module Path", "Module"],
  "source-file": ["Source Path", "Source File"],
  "source-line": ["Source Line"],
  address: ["Address"],
  loop: ["Loop ID", "Loop", "ID"],
  "basic-block": ["Basic Block"],
  thread: ["TID", "Thread"],
  process: ["PID", "Process"],
  cpuid: ["CPU"],
  host: ["Host"],
  rank: ["Rank"],
  task: ["Task"],
  "task-path": ["Task Path"],
  frame: ["Frame"],
  region: ["Region"],
  "sync-object": ["Sync Object"],
  holder: ["Holder"],
  "data-object": ["Data Object"],
  file: ["File"],
};

function keyValue(table: Table, row: Row, key: string): string | undefined {
  if (key === "function" && row.source_object) return functionOf(row.source_object);
  const cells = (COLUMNS[key] ?? []).map((title) => cellOf(table, row, title));
  const cell = cells.find((each) => each !== null && each !== "") ?? null;
  if (cell === null) return undefined;
  if (key === "source-line") return `${keyValue(table, row, "source-file")}:${cell}`;
  return key === "address" || key === "basic-block" ? formatAddress(cell) : String(cell);
}

/** A report without a grouping is about the first of its columns that is a key's. */
function ownKey(table: Table): string[] {
  const keyOf = (title: string) =>
    Object.keys(COLUMNS).filter((key) => COLUMNS[key]?.includes(title));
  return table.columns.flatMap(({ title }) => keyOf(title)).slice(0, 1);
}

export function rowFilters(table: Table, row: Row, grouping: string[]): string[] {
  const keys = grouping.flatMap((key) => (key === "task-function" ? ["task", "function"] : key));
  return (keys.length ? keys : ownKey(table)).flatMap((key) => {
    const value = keyValue(table, row, key);
    return value === undefined ? [] : `${key}=${value}`;
  });
}

export function sourceObjectOf(table: Table, row: Row): string | undefined {
  const name = keyValue(table, row, "function");
  return name && !isMarker(name) ? `function=${name}` : undefined;
}
