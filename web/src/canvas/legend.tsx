import { cssColor, type Ink } from "./palette";

export interface LegendEntry {
  label: string;
  ink: Ink;
  strength?: number;
  ground?: Ink;
  shape?: "hatched" | "line" | "pin";
}

export function Legend({ entries }: { entries: LegendEntry[] }) {
  return (
    <ul class="canvas-legend" aria-label="Legend">
      {entries.map(({ label, ink, strength, ground, shape }) => (
        <li key={label}>
          <i class={shape} style={{ color: cssColor(ink, strength, ground) }} />
          {label}
        </li>
      ))}
    </ul>
  );
}
