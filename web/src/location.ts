// The state of the page lives in the URL's fragment, so that a view can be bookmarked and shared.
import { useEffect, useState } from "preact/hooks";
import { type Parameters, toQuery } from "./api/client";

export function currentLocation(): URLSearchParams {
  return new URLSearchParams(window.location.hash.slice(1));
}

/** The link to the present state with these changes. An empty value removes a name. */
export function linkTo(changes: Parameters): string {
  const state = currentLocation();
  for (const name of Object.keys(changes)) state.delete(name);
  return `#${[state.toString(), toQuery(changes)].filter(Boolean).join("&")}`;
}

/** With `replace`, for small steps that the Back button should not retrace. */
export function navigate(changes: Parameters, replace = false): void {
  window.history[replace ? "replaceState" : "pushState"](null, "", linkTo(changes));
  window.dispatchEvent(new HashChangeEvent("hashchange"));
}

export function useLocation(): URLSearchParams {
  const [, setHash] = useState(window.location.hash);
  useEffect(() => {
    const follow = (): void => setHash(window.location.hash);
    window.addEventListener("hashchange", follow);
    follow();
    return () => window.removeEventListener("hashchange", follow);
  }, []);
  return currentLocation();
}

/** The parameters that every query of a result takes. The URL has them under the same names. */
export function selectionOf(state: URLSearchParams): Parameters {
  return {
    result: state.get("result") ?? undefined,
    filter: state.getAll("filter"),
    "time-filter": state.get("time-filter") ?? undefined,
    "inline-mode": state.get("inline-mode") ?? undefined,
  };
}

export function openSource(sourceObject: string): void {
  navigate({ view: "source", "source-object": sourceObject, line: undefined });
}
