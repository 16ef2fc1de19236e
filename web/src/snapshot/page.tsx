import type { ComponentChildren } from "preact";
import type { Footprint } from "../api/performance";
import type { Roofline } from "../api/roofline";
import type { ComparisonSnapshot, Snapshot } from "../api/types";
import { SortableTable } from "../components/table";
import { countOf } from "../format";
import { navigate, useLocation } from "../location";
import { FootprintChart } from "../memory/footprint";
import { RooflinePanel } from "../roofline/roofline";
import { Brand } from "../shell/header";
import { SummaryPage } from "../summary/summary";
import { SnapshotFlame } from "./flame";
import "../shell/shell.css";

interface Tab {
  name: string;
  title: string;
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
): Tab {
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

function Tabs({ tabs, current }: { tabs: Tab[]; current: Tab | undefined }) {
  const go = (tab: Tab | undefined): void => {
    if (!tab) return;
    navigate({ view: tab.name });
    document.getElementById(`tab-${tab.name}`)?.focus();
  };
  const step = (from: number, event: KeyboardEvent): void => {
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: -1 }[event.key];
    if (to !== undefined && !event.altKey) go(tabs.at(to % tabs.length));
  };
  return (
    <div class="tabs" role="tablist" aria-label="Views">
      {tabs.map((tab, index) => (
        <button
          key={tab.name}
          type="button"
          role="tab"
          id={`tab-${tab.name}`}
          aria-controls="panel"
          aria-selected={tab === current}
          tabIndex={tab === current ? 0 : -1}
          onClick={() => go(tab)}
          onKeyDown={(event) => step(index, event)}
        >
          {tab.title}
        </button>
      ))}
    </div>
  );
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
  const first: Tab[] = summary
    ? [
        {
          name: "summary",
          title: "Summary",
          content: <SummaryPage summary={summary} filtered={filtered} />,
        },
      ]
    : tables.splice(0, 1);
  const tabs: Tab[] = [
    ...first,
    {
      name: "flame",
      title: "Flame graph",
      content: <SnapshotFlame whole={snapshot.flame} state={state} />,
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
        <Tabs tabs={tabs} current={current} />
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
