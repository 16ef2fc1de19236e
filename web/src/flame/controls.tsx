import { shortForms } from "../canvas/label";
import { SearchBox } from "../components/controls";
import { type Frame, nameOf, stackOf, timeAndShare, type Whole } from "./layout";

const NEAREST_CRUMBS = 4;

interface BreadcrumbProps {
  root: Frame;
  whole: Whole;
  onZoom: (frame: Frame) => void;
}

export function Breadcrumb({ root, whole, onZoom }: BreadcrumbProps) {
  const total_s = root.time?.total_s ?? 0;
  const firstNear = root.row - NEAREST_CRUMBS + 1;
  const crumbs = stackOf(root).filter(({ row }) => row === 0 || row >= firstNear);
  return (
    <nav class="flame-crumbs" aria-label="Zoom">
      {crumbs.map((frame) => (
        <>
          {frame.row > 0 && <span>{frame.row === firstNear && firstNear > 1 ? "› … ›" : "›"}</span>}
          <button
            type="button"
            title={nameOf(frame)}
            aria-current={frame === root}
            onClick={() => onZoom(frame)}
          >
            {shortForms(nameOf(frame)).slice(-2)[0]}
          </button>
        </>
      ))}
      <span class="flame-share">{timeAndShare(total_s, whole)}</span>
    </nav>
  );
}

interface SearchProps {
  state: URLSearchParams;
  /** Absent until it is known. With `least`, frames too narrow to be here may match too. */
  found?: (Whole & { matched_s: number; least?: boolean }) | undefined;
}

export function FlameSearch({ state, found }: SearchProps) {
  const figures = found && timeAndShare(found.matched_s, found);
  const outcome = found?.matched_s
    ? `Matched ${found.least ? "at least " : ""}${figures}`
    : "No match";
  return (
    <>
      <SearchBox state={state} label="Search functions" />
      <output aria-label="Matched">{state.get("search") && found && outcome}</output>
    </>
  );
}
