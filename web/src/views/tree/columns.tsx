import type { Catalog, TreeNode } from "../../api/types";
import {
  Amount,
  BAR_WIDTH,
  FunctionName,
  largest,
  Text,
  TimeBar,
  widthForTime,
} from "../../components/cells";
import { type Measure, measuresOf } from "../../components/controls";
import type { GridColumn } from "../../components/grid";
import { Icon } from "../../components/icon";
import { formatCount } from "../../format";
import { navigate } from "../../location";
import { matches, type TreeRow } from "./model";

const INDENT_PX = 14;
/** A deep tree takes smaller steps, to stay within this. */
const ALL_INDENTS_PX = 380;

export type Part = "self" | "total";

export interface TreeLayout {
  catalog: Catalog;
  measure: Measure;
  sort: Part;
  /** The part that matters most in this direction. */
  main: Part;
  search: string;
  whole_s: number[];
  onToggle: (row: TreeRow) => void;
}

export function treeColumns(rows: TreeRow[], layout: TreeLayout): GridColumn<TreeRow>[] {
  const { measure, main } = layout;
  const indentPx = Math.min(INDENT_PX, ALL_INDENTS_PX / largest(rows, (row) => row.depth));
  // Up to a dozen events would leave names no room, so only times stand beside the chosen measure.
  const others = measuresOf(layout.catalog).filter(
    ({ index, unit }) => index !== measure.index && unit === "seconds",
  );
  return [
    {
      title: "Function",
      width: "minmax(320px, 1fr)",
      cell: (row) => <Branch row={row} indentPx={indentPx} layout={layout} />,
    },
    timeOf(rows, layout, measure, main),
    timeOf(rows, layout, measure, main === "self" ? "total" : "self"),
    ...others.map((other) => timeOf(rows, layout, other, main)),
    {
      title: "Module",
      width: "minmax(120px, 15%)",
      cell: ({ node }) => node && <Text text={node.module} muted />,
    },
  ];
}

function timeOf(
  rows: TreeRow[],
  layout: TreeLayout,
  measure: Measure,
  part: Part,
): GridColumn<TreeRow> {
  const title = part === "self" ? measure.selfTitle : measure.totalTitle;
  const value = (node?: TreeNode) => node?.[`${part}_s`][measure.index] ?? 0;
  const sorted = measure.index === layout.measure.index && part === layout.sort;
  const longest = largest(rows, (row) => value(row.node));
  const whole = layout.whole_s[measure.index] ?? 0;
  return {
    title,
    number: true,
    width: sorted ? BAR_WIDTH : widthForTime(title, longest, measure.unit),
    sorted: sorted ? "descending" : undefined,
    onSort: () => navigate({ sort: part, measure: measure.name }),
    cell: ({ node }) =>
      node &&
      (sorted ? (
        <TimeBar unit={measure.unit} value={value(node)} whole={whole} longest={longest} />
      ) : (
        <Amount unit={measure.unit} value={value(node)} />
      )),
  };
}

function Branch({ row, indentPx, layout }: { row: TreeRow; indentPx: number; layout: TreeLayout }) {
  const { node } = row;
  const toggle = {
    type: "button",
    tabIndex: -1,
    onClick: () => layout.onToggle(row),
    onDblClick: (event: Event) => event.stopPropagation(),
    onFocus: (event: Event) =>
      (event.currentTarget as Element).closest("table")?.focus({ preventScroll: true }),
  } as const;
  return (
    <span class="branch" style={{ paddingLeft: `${row.depth * indentPx}px` }}>
      {node?.has_children ? (
        <button {...toggle} class="twisty" aria-label={row.open ? "Collapse" : "Expand"}>
          <Icon name="chevron" />
        </button>
      ) : (
        <span class="twisty" />
      )}
      {node ? (
        <span class={matches(node.name, layout.search) ? "ellipsis match" : "ellipsis"}>
          <FunctionName name={node.name} />
        </span>
      ) : (
        <button {...toggle} class="more">
          Show more ({formatCount(row.more ?? 0)} left)
        </button>
      )}
    </span>
  );
}
