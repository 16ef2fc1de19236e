import { currentLocation, navigate } from "./location";

/** Each is KEY=VALUE or KEY!=VALUE, as for --filter. */
export function addFilters(filters: string[]): void {
  if (!filters.length) return;
  const filter = [...new Set([...currentLocation().getAll("filter"), ...filters])];
  navigate({ filter, offset: undefined });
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
