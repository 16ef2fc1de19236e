import { cssColor, type Ink } from "./palette";

export interface LegendEntry {
  label: string;
  ink: Ink;
  strength?: number;
  shape?: "hatched" | "line" | "pin";
}

export function Legend({ entries }: { entries: LegendEntry[] }) {
  return (
    <ul class="canvas-legend" aria-label="Legend">
      {entries.map(({ label, ink, strength, shape }) => (
        <li key={label}>
          <i class={shape} style={{ color: cssColor(ink, strength) }} />
          {label}
        </li>
      ))}
    </ul>
  );
}
