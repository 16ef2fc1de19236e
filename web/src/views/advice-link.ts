// Advice names a report by its command line. This finds the view that shows the same.
import { currentLocation, linkTo } from "../location";
import { splitWords } from "./configure/shell-words";

const TABS: Record<string, string> = {
  assembly: "source",
  source: "source",
  survey: "loops",
  dependencies: "dependencies",
  suitability: "suitability",
  roofline: "roofline",
  callstacks: "bottom-up",
  "top-down": "top-down",
  timeline: "timeline",
  messages: "messages",
  "mpi-ranks": "balance",
  "mpi-waits": "mpi-waits",
  "hw-events": "hw-events",
  "data-objects": "data-objects",
  allocations: "allocations",
  io: "io",
};

export function adviceLink(command: string): string | undefined {
  const [, action, report, ...options] = splitWords(command).words;
  if (action !== "report" || !report) return undefined;
  const values = (name: string) => options.filter((_, at) => options[at - 1] === `--${name}`);
  return linkTo({
    view: TABS[report] ?? "reports",
    report: TABS[report] ? undefined : report,
    measure: values("measure"),
    "group-by": values("group-by"),
    "source-object": values("source-object"),
    filter: [...new Set([...currentLocation().getAll("filter"), ...values("filter")])],
  });
}
