import type { Parameters } from "./api/client";
import type { Catalog } from "./api/types";

/** What every view of a result is given. */
export interface ViewProps {
  catalog: Catalog;
  /** To be spread into each query. */
  selection: Parameters;
  /** The whole URL state, for the view's own names. */
  state: URLSearchParams;
}
