import { useQuery } from "../api/client";
import type { Session, Summary } from "../api/types";
import { Loaded } from "../components/states";
import { linkTo } from "../location";
import { SummaryPage } from "../summary/summary";
import type { ViewProps } from "../view";
import { adviceLink } from "./advice-link";
import { FollowUp, followUpOf } from "./follow-up";

function sourceLink(name: string): string {
  return linkTo({ view: "source", "source-object": `function=${name}`, line: undefined });
}

export function SummaryView({ catalog, selection, state }: ViewProps) {
  const answer = useQuery<Summary>("summary", selection);
  const filtered = state.has("filter") || state.has("time-filter");
  const session = useQuery<Session>(answer.data?.snapshot ? "session" : null, {}).data;
  const act = (command: string) => {
    const request = session?.profiling_enabled && followUpOf(command, catalog.directory);
    const link = adviceLink(command);
    return request ? <FollowUp request={request} /> : link && <a href={link}>Show it</a>;
  };
  return (
    <Loaded answer={answer}>
      {(summary) => (
        <SummaryPage
          commandLink={adviceLink}
          commandAction={act}
          summary={summary}
          sourceLink={sourceLink}
          loopLink={(loop) => linkTo({ view: "loops", loop, line: undefined })}
          filtered={filtered}
        />
      )}
    </Loaded>
  );
}
