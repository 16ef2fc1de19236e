import { useQuery } from "../api/client";
import type { Footprint } from "../api/performance";
import { Loaded } from "../components/states";
import { FootprintChart } from "../memory/footprint";
import type { ViewProps } from "../view";
import { ReportsView } from "./reports";

export function AllocationsView(props: ViewProps) {
  const answer = useQuery<Footprint>("footprint", props.selection);
  return (
    <div class="view">
      {answer.error && <Loaded answer={answer}>{() => null}</Loaded>}
      {answer.data && <FootprintChart footprint={answer.data} />}
      <ReportsView {...props} only="allocations" />
    </div>
  );
}
