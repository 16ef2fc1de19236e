// The page of `sonde report --format html`. All that it shows is in the file.
import "./base.css";
import { render } from "preact";
import type { ComparisonSnapshot, Snapshot } from "./api/types";
import { SnapshotPage, titleOf } from "./snapshot/page";

const snapshot: Snapshot | ComparisonSnapshot = JSON.parse(
  document.getElementById("data")?.textContent ?? "",
);
document.title = `${titleOf(snapshot)} · Sonde`;
const root = document.getElementById("root");
if (root) render(<SnapshotPage snapshot={snapshot} />, root);
