// The part of a call tree that has been fetched, and which of it is open. A path is the ids of
// functions from a root, joined by commas. The roots are the children of the empty path.
import { get, type Parameters } from "../../api/client";
import type { Flame, Tree, TreeNode } from "../../api/types";

export const PAGE_ROWS = 200;
const REVEALED_MATCHES = 12;
/** Of the time with which a hot path begins. */
const HOT_SHARE = 0.1;

export interface Branches {
  whole_s: number[];
  children: Map<string, { nodes: TreeNode[]; more: number }>;
}

/** Without a node, it stands for the `more` siblings that have not been fetched. */
export interface TreeRow {
  path: string;
  depth: number;
  node?: TreeNode;
  open?: boolean;
  more?: number;
}

function childPath(path: string, id: number | string): string {
  return path ? `${path},${id}` : `${id}`;
}

export function parentPath(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf(",")));
}

export function withAncestors(paths: string[]): Set<string> {
  const all = new Set<string>();
  for (let path of paths) {
    for (; path && !all.has(path); path = parentPath(path)) all.add(path);
  }
  return all;
}

/** The fewest paths from which withAncestors gives the same. */
export function deepestOf(paths: string[]): string[] {
  const implied = withAncestors(paths.map(parentPath));
  return [...new Set(paths)].filter((path) => path && !implied.has(path));
}

function store(branches: Branches, path: string, nodes: TreeNode[], more: number): void {
  if (nodes.length >= (branches.children.get(path)?.nodes.length ?? 0)) {
    branches.children.set(path, { nodes, more });
  }
  for (const node of nodes) {
    if (node.children) store(branches, childPath(path, node.id), node.children, node.more ?? 0);
  }
}

/** Fetches what is missing to show the open paths, each with as many children as are wanted. */
export async function fill(
  branches: Branches,
  query: Parameters,
  shape: { open: Set<string>; wanted: Map<string, number> },
  signal: AbortSignal,
): Promise<void> {
  const parents = new Set([...shape.open].map(parentPath));
  const visit = async (path: string): Promise<void> => {
    let level = branches.children.get(path);
    while (!level || (level.more && level.nodes.length < (shape.wanted.get(path) ?? 1))) {
      const known = level?.nodes ?? [];
      // What is open is mostly the hot chain, which then comes in one answer.
      const expand = parents.has(path) && !level ? "hot" : undefined;
      const page = { path, expand, offset: known.length, limit: PAGE_ROWS };
      const tree = await get<Tree>("tree", { ...query, ...page }, signal);
      branches.whole_s = tree.whole_s;
      level = { nodes: [...known, ...tree.nodes], more: tree.nodes.length ? tree.more : 0 };
      store(branches, path, level.nodes, level.more);
    }
    const below = level.nodes.map((node) => childPath(path, node.id));
    await Promise.all(below.filter((each) => shape.open.has(each)).map(visit));
  };
  await visit("");
}

/** Follows the hottest chain below `path` until its time has scattered. */
export async function findHotPath(
  query: Parameters,
  path: string,
  heat: (node: TreeNode) => number,
): Promise<string> {
  const tree = await get<Tree>("tree", { ...query, path, expand: "hot" });
  const hottest = (nodes: TreeNode[] = []) => [...nodes].sort((a, b) => heat(b) - heat(a))[0];
  let node = hottest(tree.nodes);
  const least = node ? HOT_SHARE * heat(node) : 0;
  let end = path;
  for (; node && heat(node) >= least; node = hottest(node.children)) end = childPath(end, node.id);
  return end;
}

export function matches(name: string, search: string): boolean {
  return search !== "" && name.toLowerCase().includes(search.toLowerCase());
}

/** The top-down paths of the hottest calls of functions whose names hold the text. */
export async function findMatches(
  query: Parameters,
  search: string,
  signal: AbortSignal,
): Promise<string[]> {
  const flame = await get<Flame>("flame", query, signal);
  const paths = [""];
  const found: { path: string; total: number }[] = [];
  flame.function.forEach((index, frame) => {
    const called = flame.functions[index];
    const depth = flame.depth[frame] ?? 0;
    if (!called) return;
    const path = childPath(paths[depth - 1] ?? "", called.id);
    paths[depth] = path;
    if (matches(called.name, search)) found.push({ path, total: flame.total_s[frame] ?? 0 });
  });
  found.sort((a, b) => b.total - a.total);
  return found.slice(0, REVEALED_MATCHES).map(({ path }) => path);
}

export function rowsOf(branches: Branches, open: Set<string>): TreeRow[] {
  const rows: TreeRow[] = [];
  const add = (parent: string, depth: number): void => {
    const level = branches.children.get(parent);
    for (const node of level?.nodes ?? []) {
      const path = childPath(parent, node.id);
      const isOpen = node.has_children && open.has(path);
      rows.push({ path, depth, node, open: isOpen });
      if (isOpen) add(path, depth + 1);
    }
    if (level?.more) rows.push({ path: childPath(parent, "more"), depth, more: level.more });
  };
  add("", 0);
  return rows;
}
