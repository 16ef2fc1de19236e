// The one table of the page: a cursor row, keys, sortable headers, and only the rows in sight.
import type { ComponentChildren, JSX } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import "./grid.css";

/** Equals --row. */
const ROW_PX = 24;
/** Up to here all rows are in the document, where the browser's own search finds them. */
const WHOLE_ROW_LIMIT = 250;
const SPARE_ROWS = 20;

export interface GridColumn<T> {
  title: string;
  /** A track of a CSS grid. */
  width: string;
  cell: (row: T) => ComponentChildren;
  number?: boolean;
  sorted?: "ascending" | "descending" | undefined;
  onSort?: (() => void) | undefined;
}

export interface GridProps<T> {
  label: string;
  tree?: boolean;
  columns: GridColumn<T>[];
  rows: T[];
  /** The cursor's index, or -1. */
  selected: number;
  onSelect: (index: number) => void;
  /** A double-click, or Enter. */
  onOpen?: ((row: T) => void) | undefined;
  /** Further keys, for the cursor's row. */
  keys?: Record<string, (row: T) => void>;
  attributes?: (row: T) => JSX.HTMLAttributes<HTMLTableRowElement>;
  /** Fills its place in a card, and does not scroll. */
  inCard?: boolean;
  /** Leaves the focus to another grid of its view. */
  passive?: boolean;
}

export function Grid<T>(props: GridProps<T>) {
  const { columns, rows, selected } = props;
  const id = useId();
  const { frame, first, end, measure } = useRowsInSight(rows.length, selected);
  // A key that opened this view took the focus away with the last one.
  useLayoutEffect(() => {
    if (props.inCard || props.passive || document.activeElement !== document.body) return;
    frame.current?.querySelector("table")?.focus({ preventScroll: true });
  }, []);
  const inSight = selected >= first && selected < end;
  const role = props.tree ? "treegrid" : "grid";
  const focusable = {
    role,
    tabIndex: 0,
    "aria-rowcount": rows.length + 1,
    "aria-activedescendant": inSight ? `${id}-${selected}` : undefined,
  } as const;
  return (
    <div class={props.inCard ? "grid in-card" : "grid scroll"} ref={frame} onScroll={measure}>
      <table
        {...focusable}
        aria-label={props.label}
        style={{ "--columns": columns.map((column) => column.width).join(" ") }}
        onKeyDown={(event) => handleKey(event, props, frame.current?.clientHeight ?? 0)}
      >
        <thead>
          <tr aria-rowindex={1}>
            {columns.map((column) => (
              <Header key={column.title} column={column} />
            ))}
          </tr>
        </thead>
        <tbody style={{ height: `${rows.length * ROW_PX}px`, paddingTop: `${first * ROW_PX}px` }}>
          {rows.slice(first, end).map((row, place) => (
            <tr
              {...props.attributes?.(row)}
              key={first + place}
              id={`${id}-${first + place}`}
              aria-rowindex={first + place + 2}
              aria-selected={first + place === selected}
              onClick={() => props.onSelect(first + place)}
              onDblClick={() => props.onOpen?.(row)}
              onMouseDown={(event) => event.detail > 1 && event.preventDefault()}
            >
              {columns.map((column) => (
                <td key={column.title} class={column.number ? "number" : undefined}>
                  {column.cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A short grid that keeps its own cursor. */
export function CardGrid<T>(props: Omit<GridProps<T>, "selected" | "onSelect">) {
  const [selected, setSelected] = useState(-1);
  return <Grid {...props} selected={selected} onSelect={setSelected} inCard />;
}

function Header<T>({ column }: { column: GridColumn<T> }) {
  return (
    <th scope="col" class={column.number ? "number" : undefined} aria-sort={column.sorted}>
      {column.onSort ? (
        <button type="button" onClick={column.onSort}>
          {column.title}
        </button>
      ) : (
        column.title
      )}
    </th>
  );
}

function handleKey<T>(event: KeyboardEvent, props: GridProps<T>, heightPx: number): void {
  const { rows, selected } = props;
  if (event.target !== event.currentTarget || event.altKey || event.ctrlKey || event.metaKey)
    return;
  const page = Math.max(1, Math.floor(heightPx / ROW_PX) - 2);
  const steps: Record<string, number> = {
    ArrowDown: 1,
    ArrowUp: -1,
    PageDown: page,
    PageUp: -page,
    End: Infinity,
    Home: -Infinity,
  };
  const step = steps[event.key];
  const action = event.key === "Enter" ? props.onOpen : props.keys?.[event.key];
  const row = rows[selected];
  if (step) props.onSelect(Math.min(rows.length - 1, Math.max(0, selected + step)));
  else if (action && row !== undefined) action(row);
  else return;
  event.preventDefault();
}

/** Follows scrolling and resizing, and brings the cursor into sight when it moves. */
function useRowsInSight(count: number, selected: number) {
  const frame = useRef<HTMLDivElement>(null);
  const [first, setFirst] = useState(0);
  const [end, setEnd] = useState(0);
  const whole = count <= WHOLE_ROW_LIMIT;
  const measure = (): void => {
    if (!frame.current || whole) return;
    const { scrollTop, clientHeight } = frame.current;
    setFirst(Math.max(0, Math.floor(scrollTop / ROW_PX) - SPARE_ROWS));
    setEnd(Math.ceil((scrollTop + clientHeight) / ROW_PX) + SPARE_ROWS);
  };
  useLayoutEffect(() => {
    if (frame.current && selected >= 0) reveal(frame.current, selected);
  }, [selected]);
  useLayoutEffect(() => {
    measure();
    const observer = new ResizeObserver(measure);
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, [whole]);
  return { frame, measure, first: whole ? 0 : Math.min(first, count), end: whole ? count : end };
}

/** A step scrolls as little as it can. A jump centres the row, to show what is around it. */
function reveal(frame: HTMLElement, index: number): void {
  const room = frame.clientHeight - (frame.querySelector("thead")?.offsetHeight ?? 0) - ROW_PX;
  const top = index * ROW_PX;
  const nearest = Math.min(top, Math.max(top - room, frame.scrollTop));
  frame.scrollTop = Math.abs(nearest - frame.scrollTop) > ROW_PX ? top - room / 2 : nearest;
}
