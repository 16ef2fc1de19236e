// The loops in the summary of a survey.
import type { Summary } from "../api/types";
import { Card, Facts } from "../components/card";
import { barColumn, NARROW_BAR_WIDTH } from "../components/cells";
import { CardGrid } from "../components/grid";
import { countOf, formatPart } from "../format";
import { LoopName } from "./name";

const SHOWN_LOOPS = 5;

/** Gives the link to a loop, by its ID. A page without a server has none. */
export type LoopLink = ((id: number) => string) | undefined;

export function LoopsCard({ summary, link }: { summary: Summary; link: LoopLink }) {
  const { survey, selected_s } = summary;
  if (!survey) return null;
  const rows = survey.loops.slice(0, SHOWN_LOOPS);
  const share = (time: number) => formatPart(time, selected_s);
  const others: [string, number][] = [
    ["Time in loops of unclear code", survey.unclear_s],
    ["Time outside loops", survey.outside_loops_s],
    ["Time in code that was not saved", survey.unsaved_code_s],
    ["Time in code that is not x86", survey.other_machine_s],
    ["Time in the kernel, or not seen", survey.kernel_or_unseen_s],
  ];
  return (
    <Card title="Top loops">
      {rows.length > 0 && (
        <CardGrid
          label="Top loops"
          rows={rows}
          onOpen={(row) => link && window.location.assign(link(row.id))}
          columns={[
            {
              title: "Loop",
              width: "minmax(160px, 3fr)",
              cell: (row) => (
                <a class="function-link" href={link?.(row.id)} tabIndex={-1}>
                  <LoopName name={row.loop} />
                </a>
              ),
            },
            {
              title: "Verdict",
              width: "minmax(150px, 1.2fr)",
              cell: (row) => (
                <span class={row.isa ? "good" : undefined} title={row.reason}>
                  {[row.verdict, row.isa].filter(Boolean).join(", ")}
                </span>
              ),
            },
            {
              ...barColumn("Self Time", rows, (row) => row.self_s, selected_s),
              width: NARROW_BAR_WIDTH,
            },
          ]}
        />
      )}
      <div class="loop-times">
        <Facts
          facts={[
            [
              `Time in ${countOf(survey.vectorized_loops, "vectorized loop")}`,
              share(survey.vectorized_s),
            ],
            [`Time in ${countOf(survey.scalar_loops, "scalar loop")}`, share(survey.scalar_s)],
            ...others.map(([label, time]): [string, string | false] => [
              label,
              time > 0 && share(time),
            ]),
          ]}
        />
      </div>
    </Card>
  );
}
