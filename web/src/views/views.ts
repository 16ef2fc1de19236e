// The tabs of a result. A new view is a file and a row here.
import type { FunctionComponent } from "preact";
import type { Catalog } from "../api/types";
import { CompareView } from "../compare/compare";
import { DependencesView } from "../loops/dependences";
import { GainsView } from "../loops/gains";
import { LoopsView } from "../loops/loops";
import { BalanceView } from "../mpi/balance";
import { MatrixView } from "../mpi/matrix";
import { RanksView } from "../mpi/ranks";
import { WaitsView } from "../mpi/waits";
import { SourceView } from "../source/source";
import type { ViewProps } from "../view";
import { AllocationsView } from "./allocations";
import { CallsView } from "./calls";
import { FlameView } from "./flame";
import { ReportsView, viewOfReport } from "./reports";
import { RooflineView } from "./roofline";
import { SummaryView } from "./summary";
import { hasTimes, TimelineView } from "./timeline";
import { BottomUpView, TopDownView } from "./tree/tree";

export interface View {
  /** The value of `view` in the URL. */
  name: string;
  title: string;
  component: FunctionComponent<ViewProps>;
  /** The timeline's strip stands below it. */
  withTimeline?: boolean;
  /** The names in the URL that mean nothing, or something else, to other views. */
  own?: string[];
  /** Without this, every result has the tab. */
  applies?: (catalog: Catalog) => boolean;
}

const hasTotals = ({ mpi }: Catalog) => mpi !== undefined;
const hasReport =
  (report: string) =>
  ({ reports }: Catalog) =>
    reports.some(({ name }) => name === report);

const TREE_NAMES = ["open", "row", "sort", "search"];
const REPORT_NAMES = ["report", "group-by", "sort-desc", "sort-asc", "offset", "columns"];

function reportTab(
  name: string,
  title: string,
  component: View["component"] = viewOfReport(name),
): View {
  return { name, title, component, applies: hasReport(name), own: REPORT_NAMES };
}

export const VIEWS: [View, ...View[]] = [
  { name: "summary", title: "Summary", component: SummaryView },
  reportTab("hw-events", "Events"),
  reportTab("data-objects", "Data objects"),
  reportTab("allocations", "Allocations", AllocationsView),
  reportTab("io", "I/O"),
  {
    name: "bottom-up",
    title: "Bottom-up",
    component: BottomUpView,
    withTimeline: true,
    own: TREE_NAMES,
  },
  {
    name: "top-down",
    title: "Top-down",
    component: TopDownView,
    withTimeline: true,
    own: TREE_NAMES,
  },
  {
    name: "calls",
    title: "Callers and callees",
    component: CallsView,
    own: ["function", "search"],
  },
  {
    name: "flame",
    title: "Flame graph",
    component: FlameView,
    own: ["path", "search"],
    withTimeline: true,
  },
  { name: "timeline", title: "Timeline", component: TimelineView, applies: hasTimes },
  { name: "source", title: "Source", component: SourceView, own: ["source-object", "line"] },
  {
    name: "reports",
    title: "Reports",
    component: ReportsView,
    withTimeline: true,
    own: REPORT_NAMES,
  },
  {
    name: "call-counts",
    title: "Call counts",
    component: viewOfReport("calls"),
    applies: hasReport("calls"),
    own: REPORT_NAMES,
  },
  { name: "ranks", title: "Ranks", component: RanksView, applies: hasTotals, own: ["lines"] },
  {
    name: "messages",
    title: "Messages",
    component: MatrixView,
    applies: hasTotals,
    own: ["block", "quantity", "scale"],
  },
  {
    name: "balance",
    title: "Balance",
    component: BalanceView,
    applies: hasTotals,
    own: ["sort", "order"],
  },
  {
    name: "mpi-waits",
    title: "MPI waits",
    component: WaitsView,
    applies: hasReport("mpi-waits"),
    own: REPORT_NAMES,
  },
  {
    name: "loops",
    title: "Loops",
    component: LoopsView,
    own: ["loop", "line", "sort-desc", "sort-asc"],
  },
  { name: "roofline", title: "Roofline", component: RooflineView, applies: hasReport("roofline") },
  {
    name: "dependencies",
    title: "Dependences",
    component: DependencesView,
    applies: hasReport("dependencies"),
    own: ["loop", "line"],
  },
  {
    name: "suitability",
    title: "Threading gain",
    component: GainsView,
    applies: hasReport("suitability"),
    own: ["loop", "line"],
  },
  {
    name: "compare",
    title: "Compare",
    component: CompareView,
    own: [...REPORT_NAMES, "show", "path", "search"],
  },
];
