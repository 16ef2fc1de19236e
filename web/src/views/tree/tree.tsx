// The call tree, from the functions that ran up to their callers, or from the entries down.
import { useEffect, useMemo, useState } from "preact/hooks";
import { chosenMeasure, MeasureChoice, SearchBox, useSettled } from "../../components/controls";
import { Grid } from "../../components/grid";
import { EmptyState, Loaded } from "../../components/states";
import { navigate } from "../../location";
import type { ViewProps } from "../../view";
import { FunctionActions, filterWithin, showCalls, showSource } from "../function-actions";
import { type Part, treeColumns } from "./columns";
import { deepestOf, findMatches, parentPath, rowsOf, type TreeRow } from "./model";
import { closePath, openPaths, useTree } from "./use-tree";
import "./tree.css";

const WITH_LOOPS = "loop-and-function";
const WITHOUT_LOOPS = "function-only";

export function BottomUpView(props: ViewProps) {
  return <TreeView {...props} topDown={false} />;
}

export function TopDownView(props: ViewProps) {
  return <TreeView {...props} key={props.state.get("loop-mode")} topDown />;
}

function TreeView({ catalog, selection, state, topDown }: ViewProps & { topDown: boolean }) {
  const measure = chosenMeasure(catalog, state);
  const main: Part = topDown ? "total" : "self";
  const sort = (["self", "total"] as const).find((part) => part === state.get("sort")) ?? main;
  const search = state.get("search") ?? "";
  const loopMode = state.get("loop-mode") ?? (catalog.loop_frames ? WITH_LOOPS : WITHOUT_LOOPS);
  const measured = { ...selection, measure: measure.name, "loop-mode": topDown ? loopMode : "" };
  const direction = topDown ? "top-down" : "bottom-up";
  const tree = useTree(
    { ...measured, direction, sort, search: topDown ? "" : search },
    state,
    (node) => node[`${main}_s`][measure.index] ?? 0,
  );
  const { data } = tree.answer;
  const rows = useMemo(() => (data ? rowsOf(data, tree.open) : []), [data, tree.open]);
  const [cursor, setCursor] = useSettled(state, "row");
  const selected = Math.max(
    0,
    rows.findIndex((row) => row.path === cursor),
  );
  const unmatched = useRevealed(measured, topDown ? search : "", tree.fail);
  useEffect(() => {
    if (topDown && !state.has("open") && !state.has("row") && !search) tree.expandHot("");
  }, []);

  const toggle = (row: TreeRow): void => {
    if (!row.node) tree.showMore(parentPath(row.path));
    else if (row.open) closePath(row.path);
    else if (row.node.has_children) openPaths([row.path]);
  };
  const open = (row: TreeRow): void => {
    // Going back finds the cursor here, even if it had not settled yet.
    navigate({ row: row.path }, true);
    if (row.node?.source_object || row.node?.loop) showSource(row.node);
    else toggle(row);
  };
  const keys: Record<string, (row: TreeRow) => void> = {
    ArrowRight: (row) => (row.open ? setCursor(rows[selected + 1]?.path) : toggle(row)),
    ArrowLeft: (row) => (row.open ? toggle(row) : setCursor(parentPath(row.path) || row.path)),
    " ": toggle,
    h: (row) => row.node && tree.expandHot(row.path),
    c: (row) => row.node && showCalls(row.node),
    f: (row) => row.node && filterWithin(row.node),
  };
  const current = rows[selected];
  return (
    <div class="view">
      <div class="toolbar">
        <SearchBox state={state} label="Search functions" />
        <MeasureChoice catalog={catalog} measure={measure} />
        {topDown && <LoopChoice checked={loopMode === WITH_LOOPS} />}
        <div class="actions">
          <button
            type="button"
            title="Below the selected row (H)"
            disabled={!current?.node}
            onClick={() => current && tree.expandHot(current.path)}
          >
            Expand hot path
          </button>
          <button
            type="button"
            disabled={!tree.open.size}
            onClick={() => navigate({ open: undefined, row: undefined }, true)}
          >
            Collapse all
          </button>
        </div>
        <span class="spacer muted" role="status">
          {unmatched && "No call of note matches. Bottom-up finds even the smallest."}
        </span>
        <FunctionActions node={current?.node} calls />
      </div>
      <Loaded answer={tree.answer}>
        {({ whole_s }) =>
          rows.length ? (
            <Grid
              tree
              label={topDown ? "Top-down tree" : "Bottom-up tree"}
              columns={treeColumns(rows, {
                catalog,
                measure,
                sort,
                main,
                search,
                whole_s,
                onToggle: toggle,
              })}
              rows={rows}
              selected={selected}
              onSelect={(index) => setCursor(rows[index]?.path)}
              onOpen={open}
              keys={keys}
              attributes={(row) => ({
                "aria-level": row.depth + 1,
                "aria-expanded": row.node?.has_children ? row.open : undefined,
              })}
            />
          ) : (
            <EmptyState title={search ? "No function matches" : "No time in this selection"}>
              {search
                ? "Try a shorter part of its name."
                : "Widen the time range, or remove a filter."}
            </EmptyState>
          )
        }
      </Loaded>
    </div>
  );
}

/** The paths of one tree mean nothing in the other. */
function LoopChoice({ checked }: { checked: boolean }) {
  const choose = (): void =>
    navigate({
      "loop-mode": checked ? WITHOUT_LOOPS : WITH_LOOPS,
      open: undefined,
      row: undefined,
    });
  return (
    <label>
      <input type="checkbox" checked={checked} onChange={choose} />
      Show loops
    </label>
  );
}

/** Opens the top-down tree as far as the calls that match. True if there are none. */
function useRevealed(
  query: ViewProps["selection"],
  search: string,
  fail: (error: Error) => void,
): boolean {
  const [revealed, setRevealed] = useState({ search, unmatched: false });
  useEffect(() => {
    if (search === revealed.search) return;
    if (!search) return setRevealed({ search, unmatched: false });
    const control = new AbortController();
    findMatches(query, search, control.signal).then(
      (paths) => {
        setRevealed({ search, unmatched: !paths.length });
        if (paths.length) navigate({ open: deepestOf(paths.map(parentPath)), row: paths[0] }, true);
      },
      (error: Error) => control.signal.aborted || fail(error),
    );
    return () => control.abort();
  }, [search]);
  return revealed.unmatched;
}
