// What the routes say of loops.

/** GET api/loop?loop=ID: where a loop of the report survey is. */
export interface LoopCode {
  id: number;
  name: string;
  source_object: string | null;
  /** That of its line in the reports source and assembly. */
  place: string;
  /** The addresses of each block's first and last instruction, rising. */
  blocks: { first: string; last: string; version: string }[];
}

/** In the summary of a survey. */
export interface Survey {
  vectorized_loops: number;
  vectorized_s: number;
  scalar_loops: number;
  scalar_s: number;
  unclear_s: number;
  outside_loops_s: number;
  unsaved_code_s: number;
  other_machine_s: number;
  kernel_or_unseen_s: number;
  loops: {
    id: number;
    loop: string;
    self_s: number;
    verdict: string;
    isa: string;
    reason: string;
  }[];
}
