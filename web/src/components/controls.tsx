// Controls of toolbars that keep their values in the URL.
import { useEffect, useState } from "preact/hooks";
import type { Catalog } from "../api/types";
import type { Unit } from "../format";
import { navigate } from "../location";

const SETTLE_MS = 150;

/** A value that follows keys at once, and reaches the URL when they rest. */
export function useSettled(state: URLSearchParams, name: string) {
  const stored = state.get(name) ?? "";
  const [pending, setPending] = useState<string>();
  useEffect(() => {
    if (pending === undefined) return;
    const timer = setTimeout(() => {
      navigate({ [name]: pending }, true);
      setPending(undefined);
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [name, pending]);
  return [pending ?? stored, setPending] as const;
}

export function SearchBox({ state, label }: { state: URLSearchParams; label: string }) {
  const [text, setText] = useSettled(state, "search");
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      spellcheck={false}
      value={text}
      onInput={(event) => setText(event.currentTarget.value)}
    />
  );
}

export interface Measure {
  index: number;
  name: string;
  /** Of the columns, as on the command line. */
  selfTitle: string;
  totalTitle: string;
  unit: Unit;
  /** It is what the analysis is about. */
  leads: boolean;
}

export function measuresOf(catalog: Catalog): Measure[] {
  return catalog.measures.map(({ name, description, unit, leads }, index) => ({
    index,
    unit,
    leads,
    name,
    selfTitle: description,
    totalTitle: index ? `Total ${description}` : "Total Time",
  }));
}

export function chosenMeasure(catalog: Catalog, state: URLSearchParams): Measure {
  const measures = measuresOf(catalog);
  const chosen =
    measures.find(({ name }) => name === state.get("measure")) ??
    measures.find(({ leads }) => leads);
  if (!chosen) throw new Error("the result has no measure of time");
  return chosen;
}

export function MeasureChoice({ catalog, measure }: { catalog: Catalog; measure: Measure }) {
  if (catalog.measures.length < 2) return null;
  return (
    <label>
      Measure
      <select
        value={measure.name}
        onChange={(event) => navigate({ measure: event.currentTarget.value })}
      >
        {catalog.measures.map(({ name, description }) => (
          <option key={name} value={name}>
            {description}
          </option>
        ))}
      </select>
    </label>
  );
}
