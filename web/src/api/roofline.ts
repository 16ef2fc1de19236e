/** GET api/roofline: what the chart needs beside the report roofline. */
export interface Roofline {
  roofs: Roof[];
  /** The first lines of the hottest loops, by their IDs. */
  excerpts: { loop: number; first_line: number; lines: string[] }[];
}

export interface Roof {
  name: string;
  is_bandwidth: boolean;
  threads: number;
  /** FLOP or bytes a second, for each of the threads. */
  rate: number;
  kernel: string;
}
