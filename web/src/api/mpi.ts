// What the routes about MPI answer. Ranks are those of MPI_COMM_WORLD.

/** In the catalog of a result that has MPI's totals. */
export interface Job {
  ranks: number;
  traced: boolean;
}

export type Kind = "point_to_point" | "collective" | "one_sided" | "file" | "setup";

/**
 * GET api/matrix?sender=R&receiver=R&span=N: the figures of the report `messages` for `span` ranks
 * each way, from these two on. Arrays run in parallel, and have the cells that are not empty.
 */
export interface Matrix {
  ranks: number;
  first_sender: number;
  first_receiver: number;
  span: number;
  /** A cell is the sum over this many senders and receivers. It is a power of two. */
  block: number;
  /** The first rank of the cell's block. */
  sender: number[];
  receiver: number[];
  count: number[];
  bytes: number[];
  time_s: number[];
}

export interface RankTimes {
  rank: number;
  host: string;
  computing_s: number;
  mpi_s: number;
  kinds_s: Record<Kind, number>;
}

/** GET api/balance?sort=rank|computing|mpi|KIND&order=rising|falling&offset=K&limit=M */
export interface Balance {
  /** The count and the statistics are of all selected ranks, whichever page this is. */
  count: number;
  computing: Spread;
  mpi: Spread;
  rows: RankTimes[];
}

export interface Spread {
  least_s: number;
  mean_s: number;
  most_s: number;
  /** The rank with the most. */
  rank: number;
}

/** A function of MPI, and the program's own line that called it. */
export interface CallSite {
  name: string;
  kind: Kind;
  caller?: string;
  source_object?: string | null;
  /** As in a row of the report `source`. */
  place?: string;
  file?: string;
  line?: number;
}

export interface RankTrack {
  rank: number;
  host: string;
  begin_s: number;
  end_s: number;
  /** The share of each bin that its calls took, coded as in a thread's track. */
  shares: Partial<Record<Kind, string>>;
  /** Whether `calls` has all in the range, and not only the long ones. */
  has_all_calls: boolean;
  /** In parallel. `site` is an index into `sites`; `peer` is -1 for none or several. */
  calls: { begin_s: number[]; end_s: number[]; site: number[]; peer: number[]; bytes: number[] };
}

/** GET api/ranks?from=S&to=S&bins=N&offset=K&limit=M. It takes no filter. */
export interface RankTimeline {
  from_s: number;
  to_s: number;
  bins: number;
  track_count: number;
  offset: number;
  /** There is no trace, or too much of it in the range: the tracks have only averaged shares. */
  from_totals: boolean;
  tracks: RankTrack[];
  sites: CallSite[];
}

/** From the start of the call that sent it to the end of the call that received it. */
export interface Message {
  sender: number;
  receiver: number;
  sent_s: number;
  received_s: number;
  bytes: number;
  tag: number;
}

/** GET api/message-lines, with the range and the page of api/ranks: the messages among its ranks. */
export interface MessageLines {
  /** Null if the trace up to the range is too long to be matched. */
  count: number | null;
  /** All of them, or an even sample. */
  messages: Message[];
}

/** A call of MPI, and the program's own function that made it. */
export interface RankCall {
  rank: number;
  call: string;
  function: string;
  wait_s: number;
}

/** The summary's `mpi`. It has more keys than these. */
export interface MpiSummary {
  time_s: number;
  fraction: number;
  inside: { minimum_s: number; maximum_s: number; minimum_rank: number; maximum_rank: number };
  imbalance_s: number;
  messages: number;
  message_bytes: number;
  functions: { function: string; calls: number; time_s: number; bytes: number }[];
  /** Null where the waits were not analysed. */
  wait_s: number | null;
  waits: (RankCall & { pattern: string; culprit_rank: number; culprit_function: string })[];
  standing: (RankCall & { peer: number | null })[];
}
