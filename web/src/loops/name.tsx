import { FunctionName } from "../components/cells";
import "./loops.css";

/** Where room is short, the function gives way and the place stays. */
export function LoopName({ name }: { name: string }) {
  const [, owner, place] = /^\[loop in (.*) at (.*)\]$/.exec(name) ?? [];
  if (!owner) return <FunctionName name={name} />;
  return (
    <span class="loop-name" title={name}>
      <span class="ellipsis">
        <FunctionName name={owner} />
      </span>{" "}
      <span class="muted">{place}</span>
    </span>
  );
}
