import { useMemo } from "preact/hooks";
import { useSettled } from "../components/controls";
import { byHeat, type Line } from "./listing";

function nameOf(line: Line | undefined): string {
  return line?.address || line?.place || "";
}

/**
 * The chosen line and instruction. `line` in the URL names one of them, and the other follows.
 * Without it, they are `start`, or the hottest.
 */
export function useCursor(lines: Line[], code: Line[], state: URLSearchParams, start?: Line) {
  const [name, setName] = useSettled(state, "line");
  const stops = useMemo(() => {
    const hotLines = byHeat(lines.filter((each) => each.place));
    return hotLines.length ? hotLines : byHeat(code);
  }, [lines, code]);
  const named = (each: Line) => name !== "" && nameOf(each) === name;
  const chosen = lines.find(named) ?? code.find(named) ?? start ?? stops[0];
  const linked = (each: Line) => each.place !== "" && each.place === chosen?.place;
  const line = lines.find(linked);
  const instruction = chosen?.address
    ? chosen
    : (byHeat(code.filter(linked))[0] ?? code.find(linked));
  const choose = (next: Line | undefined): void => setName(nameOf(next));
  const step = (by: number): void => {
    const index = stops.findIndex((each) => each === line || each === instruction);
    choose(stops[Math.max(0, index + by) % stops.length]);
  };
  return { line, instruction, choose, step, toHottest: () => choose(stops[0]) };
}
