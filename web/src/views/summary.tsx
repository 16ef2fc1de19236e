import { useQuery } from "../api/client";
import type { Summary } from "../api/types";
import { Loaded } from "../components/states";
import { linkTo } from "../location";
import { SummaryPage } from "../summary/summary";
import { adviceLink } from "./advice-link";
import type { ViewProps } from "./view";

function sourceLink(name: string): string {
  return linkTo({ view: "source", "source-object": `function=${name}`, line: undefined });
}

export function SummaryView({ selection, state }: ViewProps) {
  const answer = useQuery<Summary>("summary", selection);
  const filtered = state.has("filter") || state.has("time-filter");
  return (
    <Loaded answer={answer}>
      {(summary) => (
        <SummaryPage
          commandLink={adviceLink}
          summary={summary}
          sourceLink={sourceLink}
          loopLink={(loop) => linkTo({ view: "loops", loop, line: undefined })}
          filtered={filtered}
        />
      )}
    </Loaded>
  );
}
