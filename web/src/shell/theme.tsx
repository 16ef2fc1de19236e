import { useState } from "preact/hooks";

const STORAGE_KEY = "sonde-theme";
const THEMES = { system: "System theme", light: "Light theme", dark: "Dark theme" };

export function applyStoredTheme(): void {
  document.documentElement.dataset.theme = localStorage.getItem(STORAGE_KEY) ?? "system";
}

export function ThemeChoice() {
  const [theme, setTheme] = useState(document.documentElement.dataset.theme);
  const choose = (name: string): void => {
    localStorage.setItem(STORAGE_KEY, name);
    applyStoredTheme();
    setTheme(name);
  };
  return (
    <select
      class="theme-choice"
      aria-label="Theme"
      value={theme}
      onChange={(event) => choose(event.currentTarget.value)}
    >
      {Object.entries(THEMES).map(([name, title]) => (
        <option key={name} value={name}>
          {title}
        </option>
      ))}
    </select>
  );
}
