import { useLayoutEffect, useRef } from "preact/hooks";
import type { Point } from "./canvas";

export interface Tip {
  title: string;
  facts: [name: string, value: string][];
  hint?: string | undefined;
}

const GAP = 14;

/** Beside a point of the window, on the side that has room. */
export function Tooltip({ tip, at }: { tip: Tip; at: Point }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!element.current) return;
    const { offsetWidth: width, offsetHeight: height, style } = element.current;
    const below = at.y + GAP + height < innerHeight;
    style.left = `${Math.max(0, Math.min(at.x + GAP, innerWidth - width - GAP))}px`;
    style.top = `${Math.max(0, below ? at.y + GAP : at.y - GAP - height)}px`;
  });
  return (
    <div ref={element} class="canvas-tooltip" role="tooltip">
      <strong>{tip.title}</strong>
      <dl>
        {tip.facts.flatMap(([name, value]) => [
          <dt key={name}>{name}</dt>,
          <dd key={`${name} value`}>{value}</dd>,
        ])}
      </dl>
      {tip.hint && <small>{tip.hint}</small>}
    </div>
  );
}
