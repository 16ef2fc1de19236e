// What limits the job, by the time that it could save.
import type { ComponentChildren } from "preact";
import type { Finding, Performance } from "../api/performance";
import { Card } from "../components/card";
import { Command } from "../components/command";
import { Icon } from "../components/icon";
import { Prose } from "../components/prose";
import { asSentence, formatDuration, withFullStop } from "../format";
import "./performance.css";

/** Gives what a page with a server can do about a command. */
export type CommandAction = ((command: string) => ComponentChildren) | undefined;

export function Findings({ page, action }: { page: Performance; action: CommandAction }) {
  return (
    <Card title="What limits this job">
      {page.findings.length ? (
        <ol class="findings">
          {page.findings.map((finding) => (
            <Item key={finding.id} finding={finding} action={action} />
          ))}
        </ol>
      ) : (
        <p class="verdict">
          <span class={page.judged ? "good" : "warning"}>
            <Icon name={page.judged ? "check" : "warning"} />
          </span>
          {page.judged
            ? "Nothing that was measured stands out."
            : "The run was too short to judge. Give the program more work."}
        </p>
      )}
      {page.notes.map((note) => (
        <p key={note} class="finding-note muted">
          <Prose text={withFullStop(note)} />
        </p>
      ))}
    </Card>
  );
}

function Item({ finding, action }: { finding: Finding; action: CommandAction }) {
  const isCommand = finding.analysis !== null || finding.next.startsWith("sonde ");
  return (
    <li>
      <div class="finding">
        <h3>{finding.finding}</h3>
        <p>{asSentence(finding.evidence)}</p>
        {isCommand ? (
          <div class="finding-next">
            <Command text={finding.next} />
            {action?.(finding.next)}
          </div>
        ) : (
          <p>
            <Prose text={asSentence(finding.next)} />
          </p>
        )}
      </div>
      {finding.saving_s > 0 && (
        <p class="saving">
          <span class="muted">could save about</span>
          <strong>{Math.round(100 * finding.saving_fraction)}%</strong>
          <span class="muted">{formatDuration(finding.saving_s)} of the run</span>
        </p>
      )}
    </li>
  );
}
