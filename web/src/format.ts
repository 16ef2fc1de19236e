// Numbers as people read them. The locale is fixed, so that figures look like the command line's.

/** With three decimals, as in the command line's tables, so that a column of them aligns. */
export function formatSeconds(seconds: number): string {
  return `${seconds.toFixed(3)} s`;
}

/** With three digits, in the unit that suits it. */
export function formatDuration(seconds: number): string {
  if (seconds === 0) return "0 s";
  const units = [
    [1, "s"],
    [1e-3, "ms"],
    [1e-6, "µs"],
  ] as const;
  const [size, unit] = units.find(([each]) => Math.abs(seconds) >= each * 0.9995) ?? [1e-9, "ns"];
  const value = seconds / size;
  return `${Math.abs(value) >= 99.95 ? value.toFixed(0) : value.toPrecision(3)} ${unit}`;
}

export function shareOf(part: number, whole: number): number {
  return whole > 0 ? part / whole : 0;
}

export function formatPercent(fraction: number): string {
  return `${(100 * fraction).toFixed(1)}%`;
}

const counts = new Intl.NumberFormat("en-US");

export function formatCount(count: number): string {
  return counts.format(count);
}

/** "1 thread", "2 threads". */
export function countOf(count: number, noun: string, plural = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : plural}`;
}

export function formatBytes(bytes: number): string {
  const units = [
    [1e9, "GB"],
    [1e6, "MB"],
    [1e3, "kB"],
  ] as const;
  const found = units.find(([size]) => bytes >= size);
  return found ? `${(bytes / found[0]).toFixed(1)} ${found[1]}` : `${bytes} B`;
}

/** In powers of 1,024, as the command line gives memory. */
export function formatMemory(bytes: number): string {
  const units = ["KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(units.length, Math.floor(Math.log2(Math.abs(bytes)) / 10));
  return power > 0 ? `${(bytes / 1024 ** power).toFixed(1)} ${units[power - 1]}` : `${bytes} B`;
}

export type Unit = "seconds" | "bytes" | "events";

export function formatAmount(amount: number, unit: Unit = "seconds"): string {
  return { seconds: formatSeconds, bytes: formatMemory, events: formatCount }[unit](amount);
}

/** "1.250 s (12.5%)". */
export function formatPart(part: number, whole: number, unit?: Unit): string {
  return `${formatAmount(part, unit)} (${formatPercent(shareOf(part, whole))})`;
}

/** In the viewer's time zone, as 2031-12-24 18:05. */
export function formatDate(unixSeconds: number): string {
  const offsetMinutes = new Date(unixSeconds * 1000).getTimezoneOffset();
  const local = new Date((unixSeconds - 60 * offsetMinutes) * 1000);
  return Number.isNaN(local.getTime()) ? "" : local.toISOString().slice(0, 16).replace("T", " ");
}

/** The program's messages start in lower case and have no full stop. */
export function asSentence(text: string): string {
  const capital = text.replace(/^[a-z](?=[a-z]*[ ,:])/, (letter) => letter.toUpperCase());
  return withFullStop(capital);
}

/** For text that may begin with a name from the program, whose case must stay. */
export function withFullStop(text: string): string {
  return /[.?!]$/.test(text) ? text : `${text}.`;
}
