import { currentLocation, navigate } from "./location";

/** Each is KEY=VALUE or KEY!=VALUE, as for --filter. */
export function addFilters(filters: string[]): void {
  const filter = [...new Set([...currentLocation().getAll("filter"), ...filters])];
  navigate({ filter, offset: undefined });
}

/** Values of one key are alternatives, so narrowing to these drops the others of their keys. */
export function narrowTo(filters: string[]): void {
  if (!filters.length) return;
  const keyOf = (filter: string) => filter.split("=", 1).join();
  const keys = new Set(filters.map(keyOf));
  const rest = currentLocation()
    .getAll("filter")
    .filter((each) => !keys.has(keyOf(each)));
  navigate({ filter: [...rest, ...filters], offset: undefined });
}

export function removeFilters(filters: string[]): void {
  const filter = currentLocation()
    .getAll("filter")
    .filter((each) => !filters.includes(each));
  navigate({ filter, offset: undefined });
}

/** The value of a filter that means the function of this source object. */
export function functionOf(sourceObject: string): string {
  return sourceObject.replace(/^function=/, "");
}
