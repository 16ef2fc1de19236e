import type { ComponentChildren } from "preact";
import type { Footprint } from "../api/performance";
import type { Roofline } from "../api/roofline";
import type { ComparisonSnapshot, Snapshot } from "../api/types";
import { SortableTable } from "../components/table";
import { WholeFlame } from "../flame/whole";
import { countOf } from "../format";
import { navigate, useLocation } from "../location";
import { FootprintChart } from "../memory/footprint";
import { RooflinePanel } from "../roofline/roofline";
import { Brand } from "../shell/header";
import { type Tab, Tabs } from "../shell/tabs";
import { SummaryPage } from "../summary/summary";
import "../shell/shell.css";

interface Panel extends Tab {
  content: ComponentChildren;
}

const SUBJECTS: Record<string, string> = {
  openmp: "OpenMP",
  "hw-events": "Events",
  "data-objects": "Data objects",
  io: "I/O",
};

function tableTab(
  { report, group_by, table }: Snapshot["tables"][number],
  footprint: Footprint | undefined,
  roofline: Roofline | undefined,
): Panel {
  const subject = SUBJECTS[report] ?? report.replace(/^./, (first) => first.toUpperCase());
  const title = group_by ? `${subject} by ${group_by}` : subject;
  const cut = `Rows were cut: this file has only the first ${countOf(table.rows.length, "row")}. Raise --limit, or use --format csv, for more.`;
  const notes = table.has_more ? [cut, ...table.notes] : table.notes;
  return {
    name: group_by ? `${report}-by-${group_by}` : report,
    title,
    content: (
      <div class="view">
        {footprint && report === "allocations" && <FootprintChart footprint={footprint} />}
        {roofline && report === "roofline" ? (
          <RooflinePanel table={{ ...table, notes }} roofline={roofline} />
        ) : (
          <SortableTable table={{ ...table, notes }} label={title} />
        )}
      </div>
    ),
  };
}

export function titleOf(snapshot: Snapshot | ComparisonSnapshot): string {
  if ("summary" in snapshot) return snapshot.summary.command;
  return `Result 1: ${snapshot.compared[0]} · Result 2: ${snapshot.compared[1]}`;
}

export function SnapshotPage({ snapshot }: { snapshot: Snapshot | ComparisonSnapshot }) {
  const state = useLocation();
  const { selection } = snapshot;
  const summary = "summary" in snapshot ? snapshot.summary : undefined;
  const footprint = "footprint" in snapshot ? snapshot.footprint : undefined;
  const roofline = "roofline" in snapshot ? snapshot.roofline : undefined;
  const tables = snapshot.tables.map((each) => tableTab(each, footprint, roofline));
  const filtered = selection.some((option) => !/^--(inline-mode|measure)/.test(option));
  const first: Panel[] = summary
    ? [
        {
          name: "summary",
          title: "Summary",
          content: <SummaryPage summary={summary} filtered={filtered} />,
        },
      ]
    : tables.splice(0, 1);
  const tabs: Panel[] = [
    ...first,
    {
      name: "flame",
      title: "Flame graph",
      content: <WholeFlame whole={snapshot.flame} state={state} />,
    },
    ...tables,
  ];
  const current =
    tabs.find(({ name }) => name === state.get("view")) ?? (snapshot.asked ? tables : tabs)[0];
  return (
    <>
      <header class="header">
        <Brand />
        <div class="trail">
          <h1 class="ellipsis">{titleOf(snapshot)}</h1>
        </div>
        <span class="header-host muted">{summary?.host}</span>
      </header>
      <main class="main">
        <Tabs tabs={tabs} current={current} onChoose={({ name }) => navigate({ view: name })} />
        {selection.length > 0 && (
          <div class="filter-bar" role="note" aria-label="Selection">
            <span class="muted">Made with</span>
            {selection.map((option) => (
              <code key={option} class="badge">
                {option}
              </code>
            ))}
          </div>
        )}
        <div
          key={current?.name}
          id="panel"
          class="panel"
          role="tabpanel"
          aria-labelledby={`tab-${current?.name}`}
        >
          {current?.content}
        </div>
      </main>
    </>
  );
}
