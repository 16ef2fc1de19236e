// The filters that every view obeys, as chips that remove them.
import { useState } from "preact/hooks";
import { useQuery } from "../api/client";
import type { Calls, Catalog, Table } from "../api/types";
import { Icon } from "../components/icon";
import { addFilters, removeFilters } from "../filters";
import { formatSeconds } from "../format";
import { currentLocation, navigate } from "../location";
import { CloseButton, Dialog } from "./dialog";
import { useShortcuts } from "./shortcuts";

/** More values of one key share a chip. */
const SEPARATE_VALUES = 3;
const SHORT_RANGE_S = 0.01;

function clearFilters(): void {
  navigate({ filter: undefined, "time-filter": undefined, offset: undefined });
}

/** A range too short for three decimals is shown as it was given. */
function describeRange(range: string): string {
  const [from = "", to = ""] = range.split(":");
  const rounded = Number(to || Infinity) - Number(from) >= SHORT_RANGE_S;
  const describe = (end: string) => end && (rounded ? formatSeconds(Number(end)) : `${end} s`);
  return `${describe(from) || "start"} to ${describe(to) || "end"}`;
}

function chipsOf(filters: string[]): { label: string; value: string; filters: string[] }[] {
  const byLabel = new Map<string, string[]>();
  for (const filter of filters) {
    const label = filter.split("=", 1).join().replace(/!$/, " is not");
    byLabel.set(label, [...(byLabel.get(label) ?? []), filter]);
  }
  return [...byLabel].flatMap(([label, all]) =>
    all.length > SEPARATE_VALUES
      ? { label, value: `${all.length} selected`, filters: all }
      : all.map((filter) => ({
          label,
          value: filter.slice(filter.indexOf("=") + 1),
          filters: [filter],
        })),
  );
}

export function FilterBar({ catalog, state }: { catalog: Catalog; state: URLSearchParams }) {
  const [adding, setAdding] = useState(false);
  const range = state.get("time-filter");
  const chips = chipsOf(state.getAll("filter"));
  const filtered = chips.length > 0 || range !== null;
  useShortcuts({ u: () => filtered && clearFilters() });
  return (
    <section class="filter-bar" aria-label="Filters">
      {!filtered && (
        <span class="muted">
          Whole run{catalog.elapsed_s > 0 && `, ${formatSeconds(catalog.elapsed_s)}`}
        </span>
      )}
      {range && (
        <Chip
          label="time"
          value={describeRange(range)}
          onRemove={() => navigate({ "time-filter": undefined })}
        />
      )}
      {chips.map(({ label, value, filters }) => (
        <Chip
          key={filters[0]}
          label={label}
          value={value}
          onRemove={() => removeFilters(filters)}
        />
      ))}
      <button type="button" class="quiet" onClick={() => setAdding(true)}>
        <Icon name="plus" />
        Add filter
      </button>
      {filtered && (
        <button type="button" class="quiet" onClick={clearFilters}>
          Clear filters
        </button>
      )}
      <span class="spacer" />
      <label
        class="muted"
        title="Without this, an inlined function counts as the one that holds its code"
      >
        <input
          type="checkbox"
          checked={state.get("inline-mode") !== "off"}
          onChange={(event) =>
            navigate({ "inline-mode": event.currentTarget.checked ? "" : "off" })
          }
        />
        Inlined functions
      </label>
      {adding && <FilterDialog catalog={catalog} onClose={() => setAdding(false)} />}
    </section>
  );
}

/** A filter names a function or a thread exactly as #ID, which means nothing to people. */
function useName(label: string, value: string): string {
  const id = /^#(\d+)$/.exec(value)?.[1];
  const result = currentLocation().get("result") ?? "";
  const ofFunction = id && /^(function|within)\b/.test(label);
  const ofThread = id && /^thread\b/.test(label);
  const calls = useQuery<Calls>(ofFunction ? "calls" : null, { result, function: id });
  const threads = useQuery<Table>(ofThread ? "report" : null, {
    result,
    report: "hotspots",
    "group-by": "thread",
    filter: `thread=${value}`,
  });
  if (!id) return value;
  const [name, tid] = threads.data?.rows[0]?.cells ?? [];
  return calls.data?.function?.name ?? (tid ? `${name} (${tid})` : value);
}

function Chip({
  label,
  value: given,
  onRemove,
}: {
  label: string;
  value: string;
  onRemove: () => void;
}) {
  const value = useName(label, given);
  return (
    <span class="chip">
      <span class="muted">{label}</span>{" "}
      <span class="ellipsis" title={value}>
        {value}
      </span>
      <button
        type="button"
        class="quiet"
        aria-label={`Remove filter ${label} ${value}`}
        onClick={onRemove}
      >
        <Icon name="close" />
      </button>
    </span>
  );
}

function FilterDialog({ catalog, onClose }: { catalog: Catalog; onClose: () => void }) {
  const keys = [
    { name: "within", description: "A function anywhere on the stack" },
    { name: "time", description: "Seconds from the start, as FROM:TO. Either may be left out" },
    ...catalog.keys.filter(({ name }) => name !== "within" && name !== "task-function"),
  ];
  const [key, setKey] = useState("within");
  const submit = (event: Event): void => {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    if (key === "time") navigate({ "time-filter": String(form.get("value")) });
    else addFilters([`${key}${form.get("relation")}${form.get("value")}`]);
    onClose();
  };
  return (
    <Dialog title="Add a filter" onClose={onClose}>
      <form onSubmit={submit}>
        <div class="filter-fields">
          <select
            aria-label="Key"
            value={key}
            onChange={(event) => setKey(event.currentTarget.value)}
          >
            {keys.map(({ name }) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
          <select aria-label="Relation" name="relation" disabled={key === "time"}>
            <option value="=">is</option>
            <option value="!=">is not</option>
          </select>
          <input aria-label="Value" name="value" required autocomplete="off" spellcheck={false} />
        </div>
        <p class="muted">{keys.find(({ name }) => name === key)?.description}.</p>
        <div class="actions">
          <CloseButton>Cancel</CloseButton>
          <button type="submit" class="primary">
            Apply
          </button>
        </div>
      </form>
    </Dialog>
  );
}
