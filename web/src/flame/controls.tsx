import { duration, share } from "../canvas/figures";
import { shortForms } from "../canvas/label";
import { type Frame, nameOf, stackOf } from "./layout";

const NEAREST_CRUMBS = 4;

interface BreadcrumbProps {
  root: Frame;
  whole_s: number;
  onZoom: (frame: Frame) => void;
}

export function Breadcrumb({ root, whole_s, onZoom }: BreadcrumbProps) {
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
      <span class="flame-share">
        {duration(total_s)} ({share(total_s, whole_s)})
      </span>
    </nav>
  );
}

interface SearchProps {
  search: string;
  onSearch: (search: string) => void;
  /** Absent until it is known. With `least`, frames too narrow to be here may match too. */
  found?: { matched_s: number; whole_s: number; least?: boolean } | undefined;
}

export function FlameSearch({ search, onSearch, found }: SearchProps) {
  const figures =
    found && `${duration(found.matched_s)} (${share(found.matched_s, found.whole_s)})`;
  const outcome = found?.matched_s
    ? `Matched ${found.least ? "at least " : ""}${figures}`
    : "No match";
  return (
    <>
      <input
        class="flame-search"
        type="search"
        aria-label="Search functions"
        placeholder="Search functions"
        spellcheck={false}
        value={search}
        onInput={(event) => onSearch(event.currentTarget.value)}
      />
      <output aria-label="Matched">{search && found && outcome}</output>
    </>
  );
}
