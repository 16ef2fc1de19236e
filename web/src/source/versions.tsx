// Which instructions belong to which version of a loop.
import type { LoopCode } from "../api/loops";
import type { Line } from "./listing";
import "./source.css";

const COLOURS: Record<string, string> = {
  "Vectorized (Body)": "vector",
  "Vectorized (Remainder)": "vector-remainder",
  Remainder: "remainder",
  Peeled: "remainder",
  Scalar: "scalar",
};

export function versionsOf(loop: LoopCode | undefined, code: Line[]): Map<Line, string> {
  const blocks = (loop?.blocks ?? []).map(({ first, last, version }) => ({
    first: Number(first),
    last: Number(last),
    version,
  }));
  const versions = new Map<Line, string>();
  for (const line of code) {
    const address = Number(line.address);
    const block = blocks.find(({ first, last }) => first <= address && address <= last);
    if (block) versions.set(line, block.version);
  }
  return versions;
}

/** Its stripe is as high as a row, so that a run of rows has one stripe and one label. */
export function VersionMark({ version, labelled }: { version: string; labelled: boolean }) {
  return (
    <span class={`version-mark ${COLOURS[version] ?? "inner"}`} title={version}>
      {labelled && version}
    </span>
  );
}
