import { useQuery } from "../api/client";
import type { Roofline } from "../api/roofline";
import { Loaded } from "../components/states";
import { navigate } from "../location";
import { RooflinePanel } from "../roofline/roofline";
import { useListing } from "./source/listing";
import type { ViewProps } from "./view";

export function RooflineView({ selection }: ViewProps) {
  const table = useListing({ ...selection, report: "roofline" });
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
