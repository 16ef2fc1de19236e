import "./base.css";
import { render } from "preact";
import { App } from "./shell/app";
import { applyStoredTheme } from "./shell/theme";

applyStoredTheme();
const root = document.getElementById("root");
if (root) render(<App />, root);
