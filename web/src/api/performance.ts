// The summary's `snapshot`, which docs/snapshot.md describes, and the footprint.

export interface Finding {
  id: string;
  finding: string;
  evidence: string;
  saving_s: number;
  saving_fraction: number;
  /** A command, or a sentence. */
  next: string;
  /** What `next` collects. */
  analysis: string | null;
}

export interface Metric {
  id: string;
  title: string;
  unit: "seconds" | "fraction" | "ratio" | "bytes";
  /** Null if it is not available. Then `detail` says why. */
  value: number | null;
  detail: string;
  estimate: boolean;
  alarm: boolean;
  threshold: number | null;
  low_is_bad: boolean;
}

export interface Performance {
  detailed: boolean;
  /** False if the run was too short for findings. */
  judged: boolean;
  findings: Finding[];
  metrics: Metric[];
  time: { id: string; title: string; time_s: number; fraction: number }[];
  notes: string[];
}

/** GET api/footprint?bins=N: for each bin of the run, the most bytes of the selected processes. */
export interface Footprint {
  elapsed_s: number;
  heap?: number[];
  resident?: number[];
  virtual?: number[];
}
