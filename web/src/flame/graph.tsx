// The drawing of a Flame. It asks no server: its owner answers a zoom with another Flame.
import { useCallback, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Flame } from "../api/types";
import { Canvas, clamp, type Point, pointIn, type Surface, useSize } from "../canvas/canvas";
import { Legend, type LegendEntry } from "../canvas/legend";
import { type Ink, TINT } from "../canvas/palette";
import { type Tip, Tooltip } from "../canvas/tooltip";
import { formatSeconds } from "../format";
import { CHANGE_LEGEND, describeChange } from "./change";
import { Breadcrumb } from "./controls";
import {
  type Frame,
  frameAt,
  type Layout,
  layOut,
  moduleInks,
  nameOf,
  neighbour,
  pathOf,
  ROW_HEIGHT,
  timeAndShare,
} from "./layout";
import { OTHER_STRENGTH, paintFlame } from "./paint";
import "./flame.css";

interface Props {
  flame: Flame;
  search: string;
  onZoom: (path: number[]) => void;
  onOpen?: (sourceObject: string) => void;
}

function describe(frame: Frame, flame: Flame): Tip {
  const facts: Tip["facts"] = [];
  const figure = (seconds: number): string => timeAndShare(seconds, flame);
  if (frame.time) facts.push(["Total", figure(frame.time.total_s)]);
  if (frame.baseline) {
    facts.push(
      ["Result 1", formatSeconds(frame.baseline.total_s)],
      ["Change", describeChange(frame)],
    );
  }
  if (frame.time && frame.function) facts.push(["Self", figure(frame.time.self_s)]);
  if (frame.function?.module) facts.push(["Module", frame.function.module]);
  return { title: nameOf(frame), facts };
}

function spoken({ title, facts }: Tip): string {
  return [title, ...facts.map((fact) => fact.join(" "))].join(" · ");
}

function legendOf(layout: Layout, inks: Map<string, Ink>): LegendEntry[] {
  if (layout.root.baseline) return CHANGE_LEGEND;
  const ground: Ink = "pastel";
  const entries = [...inks].map(([label, ink]) => ({ label, ink, strength: TINT, ground }));
  const others = layout.rows
    .flat()
    .some((each) => each.function && !inks.has(each.function.module));
  return others
    ? [...entries, { label: "Other", ink: "muted", strength: OTHER_STRENGTH, ground }]
    : entries;
}

function Outline({ frame, kind }: { frame: Frame; kind: string }) {
  const [left, width] = [frame.left, frame.width].map((part) => `${part * 100}%`);
  const place = { left, width, top: frame.row * ROW_HEIGHT, height: ROW_HEIGHT - 1 };
  return <div class={`flame-outline ${kind}`} style={place} />;
}

export function FlameGraph({ flame, search, onZoom, onOpen }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const size = useSize(scroller);
  const [scrollTop, setScrollTop] = useState(0);
  const layout = useMemo(() => layOut(flame), [flame]);
  const lastInks = useRef(new Map<string, Ink>());
  const inks = useMemo(
    () => (flame.baseline_s ? new Map<string, Ink>() : moduleInks(layout, lastInks.current)),
    [layout],
  );
  lastInks.current = inks;
  const legend = useMemo(() => legendOf(layout, inks), [layout, inks]);
  const [cursor, setCursor] = useState(layout.root);
  const [hover, setHover] = useState<{ frame: Frame; at: Point }>();
  const clicked = useRef<Frame>();
  const paint = useCallback(
    (surface: Surface) =>
      paintFlame(surface, { layout, inks, search, scrollTop, whole_s: flame.whole_s }),
    [layout, inks, search, scrollTop],
  );

  /** Scrolls no further than it takes to show the frame and some rows below it. */
  const moveTo = (frame: Frame, rowsBelow: number): void => {
    setCursor(frame);
    const view = scroller.current;
    const top = frame.row * ROW_HEIGHT;
    const rowsShown = Math.floor((view?.clientHeight ?? 0) / ROW_HEIGHT);
    const least = top + (rowsBelow + 1 - rowsShown) * ROW_HEIGHT;
    if (view) view.scrollTop = clamp(view.scrollTop, Math.min(least, top), top);
  };
  useLayoutEffect(() => {
    setHover(undefined);
    moveTo(layout.root, 12);
  }, [layout]);

  const under = (event: MouseEvent): Frame | undefined => {
    const { x, y } = pointIn(event.currentTarget as Element, event);
    return frameAt(layout, x / size.width, y + scrollTop);
  };
  const open = (frame: Frame | undefined): void => {
    if (frame?.function?.source_object) onOpen?.(frame.function.source_object);
  };
  const zoom = (frame: Frame | undefined): void => {
    if (frame && frame !== layout.root) onZoom(pathOf(frame));
  };
  const onClick = (event: MouseEvent): void => {
    // The first click of two zooms, which may move its frame from under the pointer.
    if (event.detail > 1) return;
    clicked.current = under(event);
    zoom(clicked.current);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key.startsWith("Arrow")) moveTo(neighbour(layout, cursor, event.key) ?? cursor, 1);
    else if (event.key === "Enter") (event.shiftKey ? open : zoom)(cursor);
    else if (event.key === "Backspace") zoom(layout.root.parent);
    else if (event.key === "Escape") zoom(layout.rows[0]?.[0]);
    else return;
    event.preventDefault();
  };
  const onMouseMove = (event: MouseEvent): void => {
    const frame = under(event);
    setHover(frame && { frame, at: { x: event.clientX, y: event.clientY } });
  };

  const opens = onOpen && hover?.frame.function?.source_object;
  const hint = `Click to zoom${opens ? ", double-click for the source" : ""}`;
  return (
    <div class="flame">
      <Breadcrumb root={layout.root} whole={flame} onZoom={zoom} />
      <div
        ref={scroller}
        class={hover ? "flame-scroller pointing" : "flame-scroller"}
        role="application"
        aria-label="Flame graph"
        aria-describedby="flame-keys"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: an application takes keys
        tabIndex={0}
        onScroll={(event) => {
          setScrollTop(event.currentTarget.scrollTop);
          setHover(undefined);
        }}
        onMouseMove={onMouseMove}
        onMouseLeave={() => setHover(undefined)}
        onClick={onClick}
        onDblClick={() => open(clicked.current)}
        onKeyDown={onKeyDown}
      >
        <div class="flame-rows" style={{ height: layout.rows.length * ROW_HEIGHT }}>
          <Canvas
            width={size.width}
            height={Math.min(size.height, layout.rows.length * ROW_HEIGHT)}
            paint={paint}
          />
          {hover && <Outline frame={hover.frame} kind="hover" />}
          <Outline frame={cursor} kind="cursor" />
        </div>
      </div>
      <div class="flame-footer">
        <Legend entries={legend} />
        <p class="flame-status" role="status" aria-label="Current frame">
          {spoken(describe(cursor, flame))}
        </p>
        <span id="flame-keys" class="flame-keys">
          Arrows move · Enter zooms · Esc resets{onOpen && " · Shift+Enter opens the source"}
        </span>
      </div>
      {hover && <Tooltip tip={{ ...describe(hover.frame, flame), hint }} at={hover.at} />}
    </div>
  );
}
