// The page of `sonde report --format html`. All that it shows is in the file.
import "./base.css";
import { render } from "preact";
import type { Snapshot } from "./api/types";
import { SnapshotPage } from "./snapshot/page";

const snapshot: Snapshot = JSON.parse(document.getElementById("data")?.textContent ?? "");
document.title = `${snapshot.summary.command} · Sonde`;
const root = document.getElementById("root");
if (root) render(<SnapshotPage snapshot={snapshot} />, root);
