// Memory over the run. It knows nothing of the server or the URL.
import { useState } from "preact/hooks";
import type { Footprint } from "../api/performance";
import { largest } from "../components/cells";
import { formatDuration, formatMemory } from "../format";
import "./footprint.css";

const KINDS = [
  ["virtual", "Virtual"],
  ["resident", "Resident"],
  ["heap", "Live heap"],
] as const;
const QUARTERS = [0, 0.25, 0.5, 0.75, 1];

/** In a box that is one unit high, and one unit wide for each bin. */
function stepsOf(bins: number[], top: number): string {
  return `M0 1${bins.map((bytes, bin) => `V${1 - bytes / top}H${bin + 1}`).join("")}V1`;
}

/** The least of 2, 3, 4, 6, 8, 12 and so on that is enough, so that its half is round too. */
function roundUp(bytes: number): number {
  const power = 2 ** Math.ceil(Math.log2(Math.max(bytes, 1024)));
  return bytes <= 0.75 * power ? 0.75 * power : power;
}

export function FootprintChart({ footprint }: { footprint: Footprint }) {
  // Address space that was only reserved would dwarf the rest.
  const [hidden, setHidden] = useState<string[]>(["virtual"]);
  const [place, setPlace] = useState<number>();
  const curves = KINDS.flatMap(([kind, title]) => {
    const bins = footprint[kind];
    return bins ? { kind, title, bins, peak: largest(bins, Number) } : [];
  });
  const count = curves[0]?.bins.length;
  if (!count) return null;
  const shown = curves.filter(({ kind }) => !hidden.includes(kind));
  const top = roundUp(largest(shown, ({ peak }) => peak));
  const toggle = (kind: string): void =>
    setHidden(hidden.includes(kind) ? hidden.filter((each) => each !== kind) : [...hidden, kind]);
  const point = (event: PointerEvent): void => {
    const { left, width } = (event.currentTarget as Element).getBoundingClientRect();
    setPlace(
      Math.min(count - 1, Math.max(0, Math.floor((count * (event.clientX - left)) / width))),
    );
  };
  return (
    <section class="footprint" aria-label="Footprint">
      <header>
        <h2>Footprint</h2>
        <span class="spacer muted">
          {place === undefined
            ? "at its peak"
            : `at ${formatDuration((footprint.elapsed_s * place) / count)}`}
        </span>
        {curves.map(({ kind, title, bins, peak }) => (
          <label key={kind} class={kind}>
            <input type="checkbox" checked={!hidden.includes(kind)} onChange={() => toggle(kind)} />
            {title} <strong>{formatMemory(place === undefined ? peak : (bins[place] ?? 0))}</strong>
          </label>
        ))}
      </header>
      <div class="footprint-bytes muted">
        {[top, top / 2, 0].map((bytes) => (
          <span key={bytes}>{formatMemory(bytes)}</span>
        ))}
      </div>
      <svg
        viewBox={`0 0 ${count} 1`}
        preserveAspectRatio="none"
        role="img"
        aria-label="Memory over time"
        onPointerMove={point}
        onPointerLeave={() => setPlace(undefined)}
      >
        <path class="rule" d={`M0 0H${count}M0 0.5H${count}M0 1H${count}`} />
        {shown.map(({ kind, bins }) => (
          <path key={kind} class={kind} d={stepsOf(bins, top)} />
        ))}
        {place !== undefined && <path class="pointer" d={`M${place + 0.5} 0V1`} />}
      </svg>
      <div class="footprint-times muted">
        {QUARTERS.map((part) => (
          <span key={part}>{formatDuration(part * footprint.elapsed_s)}</span>
        ))}
      </div>
    </section>
  );
}
