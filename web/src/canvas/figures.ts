// Figures for tooltips and axes, which span everything from hours to nanoseconds.

/** In the unit that suits it. */
export function duration(seconds: number): string {
  if (seconds === 0 || seconds >= 0.1) return `${seconds.toFixed(3)} s`;
  const [scale, unit] = seconds >= 1e-3 ? [1e3, "ms"] : seconds >= 1e-6 ? [1e6, "µs"] : [1e9, "ns"];
  return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

export function share(part: number, whole: number): string {
  return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
}
