// The kinds of MPI calls, which have the same colours in every view.
import type { CallSite, Kind } from "../api/mpi";
import type { LegendEntry } from "../canvas/legend";
import { navigate } from "../location";

export const COMPUTING = { label: "Computing", ink: "sky", strength: 0.45 } satisfies LegendEntry;

export const KINDS: (LegendEntry & { key: Kind })[] = [
  { key: "point_to_point", label: "Point-to-Point", ink: "orange" },
  { key: "collective", label: "Collective", ink: "purple" },
  { key: "one_sided", label: "One-Sided", ink: "green" },
  { key: "file", label: "MPI-IO", ink: "yellow" },
  { key: "setup", label: "Setup", ink: "muted", strength: 0.6, ground: "pastel" },
];

export function rankFilter(rank: number): string {
  return `rank=${rank}`;
}

export function openCallSite({ source_object, place }: Pick<CallSite, "source_object" | "place">) {
  if (source_object) navigate({ view: "source", "source-object": source_object, line: place });
}
