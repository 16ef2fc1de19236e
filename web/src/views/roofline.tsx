import { useQuery } from "../api/client";
import type { Roofline } from "../api/roofline";
import { useWholeReport } from "../api/whole-report";
import { Loaded } from "../components/states";
import { navigate } from "../location";
import { RooflinePanel } from "../roofline/roofline";
import type { ViewProps } from "../view";

export function RooflineView({ selection }: ViewProps) {
  const table = useWholeReport({ ...selection, report: "roofline" });
  const roofline = useQuery<Roofline>("roofline", selection);
  const open = (loop: number) => navigate({ view: "loops", loop, line: undefined });
  return (
    <div class="view">
      <Loaded answer={roofline}>
        {(roofs) => (
          <Loaded answer={table}>
            {(rows) => <RooflinePanel table={rows} roofline={roofs} onOpen={open} />}
          </Loaded>
        )}
      </Loaded>
    </div>
  );
}
