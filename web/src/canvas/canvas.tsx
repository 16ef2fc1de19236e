// A canvas that is sharp on every screen and follows the theme.
import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Palette, readPalette } from "./palette";
import "./canvas.css";

export interface Size {
  width: number;
  height: number;
}

/** What a painter draws with. Lengths are CSS pixels. */
export interface Surface extends Size {
  context: CanvasRenderingContext2D;
  palette: Palette;
}

export interface Point {
  x: number;
  y: number;
}

export function pointIn(element: Element, event: MouseEvent): Point {
  const box = element.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}

export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}

/** The inside of an element, without its scroll bars. */
export function useSize(element: RefObject<HTMLElement>): Size {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return;
    const measure = (): void => setSize({ width: target.clientWidth, height: target.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(target);
    measure();
    return () => observer.disconnect();
  }, [element]);
  return size;
}

/** It is read anew when the theme changes, or the window moves to another kind of screen. */
function usePalette(): Palette {
  const [palette, setPalette] = useState(readPalette);
  useLayoutEffect(() => {
    const refresh = (): void => setPalette(readPalette());
    const control = new AbortController();
    for (const query of ["prefers-color-scheme: dark", `resolution: ${devicePixelRatio}dppx`]) {
      matchMedia(`(${query})`).addEventListener("change", refresh, { signal: control.signal });
    }
    const observer = new MutationObserver(refresh);
    observer.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    return () => {
      control.abort();
      observer.disconnect();
    };
  }, [palette]);
  return palette;
}

/** Paints again when `paint` is another function. */
export function Canvas({ width, height, paint }: Size & { paint: (surface: Surface) => void }) {
  const element = useRef<HTMLCanvasElement>(null);
  const palette = usePalette();
  useLayoutEffect(() => {
    const context = element.current?.getContext("2d");
    if (!context || width <= 0 || height <= 0) return;
    context.canvas.width = Math.round(width * devicePixelRatio);
    context.canvas.height = Math.round(height * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = palette.font;
    context.textBaseline = "middle";
    paint({ context, palette, width, height });
  }, [width, height, paint, palette]);
  return <canvas ref={element} class="canvas" style={{ width, height }} />;
}
