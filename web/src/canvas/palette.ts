// The colours of theme.css, in a form that a canvas takes.

/** The inks that tell things apart, the most distinct first. */
export const SERIES = ["orange", "sky", "green", "purple", "yellow", "blue", "vermilion"] as const;
const INKS = [
  ...SERIES,
  "surface",
  "raised",
  "border",
  "text",
  "muted",
  "accent",
  "pastel",
  "on-pastel",
] as const;
export type Ink = (typeof INKS)[number];

export interface Palette {
  font: string;
  /** With a strength below 1, the ink is thinned with the ground, by default the background. */
  color(ink: Ink, strength?: number, ground?: Ink): string;
}

/** The strength of a fill that carries text. Its ground is "pastel". */
export const TINT = 0.55;

export function cssColor(ink: Ink, strength = 1, ground: Ink = "surface"): string {
  return `color-mix(in srgb, var(--${ink}) ${strength * 100}%, var(--${ground}))`;
}

export function readPalette(): Palette {
  // A custom property keeps its light-dark(); only a real property resolves it.
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.fontFamily = "var(--sans)";
  const font = `12px ${getComputedStyle(probe).fontFamily}`;
  const channels = new Map<Ink, number[]>();
  for (const ink of INKS) {
    probe.style.color = `var(--${ink})`;
    channels.set(ink, (getComputedStyle(probe).color.match(/[\d.]+/g) ?? []).map(Number));
  }
  probe.remove();
  const color = (ink: Ink, strength = 1, ground: Ink = "surface"): string => {
    const mix = (at: number): number =>
      Math.round(
        (channels.get(ink)?.[at] ?? 0) * strength +
          (channels.get(ground)?.[at] ?? 0) * (1 - strength),
      );
    return `rgb(${mix(0)} ${mix(1)} ${mix(2)})`;
  };
  return { font, color };
}

export function hashOf(text: string): number {
  let hash = 0;
  for (let i = 0; i < text.length; i++) hash = (hash * 31 + text.charCodeAt(i)) >>> 0;
  return hash;
}
