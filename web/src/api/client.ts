// Requests to the server. Paths are relative, so that the page works under any --base-url.
import { useEffect, useState } from "preact/hooks";
import type { Failure } from "./types";

export type Parameters = Record<string, string | number | string[] | undefined>;

/** Fired on `window` when the server no longer knows this session. */
export const SESSION_LOST = "sonde-session-lost";

export function toQuery(parameters: Parameters): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) {
    for (const each of [value ?? []].flat()) {
      if (each !== "") query.append(name, String(each));
    }
  }
  return query.toString();
}

async function request<T>(url: string, options: RequestInit): Promise<T> {
  const response = await fetch(url, options).catch((cause: unknown) => {
    if (options.signal?.aborted) throw cause;
    throw new Error("The server does not answer. Check that it and the tunnel are still running.");
  });
  const body: unknown = await response.json().catch(() => ({ error: response.statusText }));
  if (response.ok) return body as T;
  if (response.status === 401) window.dispatchEvent(new Event(SESSION_LOST));
  throw new Error((body as Failure).error);
}

export function get<T>(
  route: string,
  parameters: Parameters = {},
  signal?: AbortSignal,
): Promise<T> {
  return request(`api/${route}?${toQuery(parameters)}`, { signal: signal ?? null });
}

export function post<T>(route: string, body: object = {}): Promise<T> {
  const headers = { "Content-Type": "application/json" };
  return request(`api/${route}`, { method: "POST", headers, body: JSON.stringify(body) });
}

export interface Answer<T> {
  /** The last answer stays while the next loads, so that a view does not flicker. */
  data?: T | undefined;
  error?: string;
  loading: boolean;
}

/** Calls `load` whenever the key changes, and drops what an earlier call gives. Null asks nothing. */
export function useAnswer<T>(
  key: string | null,
  load: (signal: AbortSignal) => Promise<T>,
): Answer<T> {
  const [last, setLast] = useState<{ key?: string; data?: T; error?: string }>({});
  useEffect(() => {
    if (key === null) return;
    const control = new AbortController();
    load(control.signal).then(
      (data) => control.signal.aborted || setLast({ key, data }),
      (error: Error) => control.signal.aborted || setLast({ key, error: error.message }),
    );
    return () => control.abort();
  }, [key]);
  const loading = key !== null && last.key !== key;
  return loading || !last.error ? { data: last.data, loading } : { error: last.error, loading };
}

/** Asks again whenever the parameters change. With a null route it asks nothing. */
export function useQuery<T>(route: string | null, parameters: Parameters): Answer<T> {
  const url = route && `api/${route}?${toQuery(parameters)}`;
  return useAnswer(url, (signal) => request<T>(url ?? "", { signal }));
}
