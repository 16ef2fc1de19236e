import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Answer, type Parameters, toQuery } from "../../api/client";
import type { TreeNode } from "../../api/types";
import { currentLocation, navigate } from "../../location";
import {
  type Branches,
  deepestOf,
  fill,
  findHotPath,
  PAGE_ROWS,
  parentPath,
  withAncestors,
} from "./model";

export function openPaths(paths: string[]): void {
  navigate({ open: deepestOf([...currentLocation().getAll("open"), ...paths]) }, true);
}

export function closePath(path: string): void {
  const rest = currentLocation()
    .getAll("open")
    .filter((each) => !`${each},`.startsWith(`${path},`));
  navigate({ open: deepestOf([...rest, parentPath(path)]) }, true);
}

/** Keeps the open paths of the URL fetched. The old tree stays until all of the new one is there. */
export function useTree(
  query: Parameters,
  state: URLSearchParams,
  heat: (node: TreeNode) => number,
) {
  const queryKey = toQuery(query);
  const openKey = state.getAll("open").join(" ");
  const open = useMemo(() => withAncestors(openKey.split(" ")), [openKey]);
  const [wanted, setWanted] = useState(new Map<string, number>());
  const branches = useMemo<Branches>(() => ({ whole_s: [], children: new Map() }), [queryKey]);
  const request = useMemo(() => ({ open, wanted }), [branches, open, wanted]);
  const [last, setLast] = useState<{ request?: object; data?: Branches; error?: string }>({});
  useEffect(() => {
    const control = new AbortController();
    fill(branches, query, request, control.signal).then(
      () => control.signal.aborted || setLast({ request, data: { ...branches } }),
      (error: Error) => control.signal.aborted || setLast({ request, error: error.message }),
    );
    return () => control.abort();
  }, [request]);
  const shown = useRef(true);
  useEffect(
    () => () => {
      shown.current = false;
    },
    [],
  );
  const answer: Answer<Branches> = { ...last, loading: last.request !== request };
  const showMore = (path: string): void => {
    const known = branches.children.get(path)?.nodes.length ?? 0;
    setWanted(new Map(wanted).set(path, known + PAGE_ROWS));
  };
  const fail = (error: Error): void => setLast({ request, error: error.message });
  const expandHot = (path: string): void => {
    findHotPath(query, path, heat).then((row) => {
      if (!shown.current) return;
      openPaths([parentPath(row)]);
      navigate({ row }, true);
    }, fail);
  };
  return { answer, open, showMore, expandHot, fail };
}
