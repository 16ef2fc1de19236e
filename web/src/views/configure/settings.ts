// What has been typed into the form. The browser remembers it for the next visit.
import { useState } from "preact/hooks";
import type { Choices, RunRequest } from "../../api/runs";
import { splitWords } from "./shell-words";

const STORAGE_KEY = "sonde-run-form";
export const TRACE_ANALYSIS = "trace";

const BLANK = {
  attach: false,
  program: "",
  arguments: "",
  directory: "",
  inProgramDirectory: false,
  environment: "",
  pid: "",
  wrapper: "",
  analysis: "",
  knobs: {} as Record<string, string>,
  startPaused: false,
  duration: "",
};

export type Settings = typeof BLANK;

export interface FieldProps {
  settings: Settings;
  change: (changes: Partial<Settings>) => void;
}

function recall(choices: Choices): Settings {
  let settings = BLANK;
  try {
    // A process id does not mean the same on another day.
    settings = { ...BLANK, ...JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "{}"), pid: "" };
    settings.environment = sessionStorage.getItem(STORAGE_KEY) ?? "";
  } catch {
    // Without storage the form starts blank.
  }
  const isKnown = choices.analyses.some(({ name }) => name === settings.analysis);
  return isKnown ? settings : { ...settings, analysis: choices.analyses[0]?.name ?? "" };
}

export function useSettings(choices: Choices): FieldProps {
  const [settings, setSettings] = useState(() => recall(choices));
  const change = (changes: Partial<Settings>): void =>
    setSettings((before) => {
      const after = { ...before, ...changes };
      try {
        // Variables often hold secrets, so they last only as long as the tab.
        localStorage.setItem(STORAGE_KEY, JSON.stringify({ ...after, environment: "" }));
        sessionStorage.setItem(STORAGE_KEY, after.environment);
      } catch {
        // Without storage the form still works.
      }
      return after;
    });
  return { settings, change };
}

/** Null while the form names no target, or its arguments cannot be split. */
export function requestOf(settings: Settings, choices: Choices): RunRequest | null {
  const knobs = choices.knobs.flatMap(({ name }) => {
    const value = settings.knobs[name]?.trim();
    return value ? [`${name}=${value}`] : [];
  });
  const common = {
    analysis: settings.analysis,
    knobs,
    start_paused: settings.startPaused,
    duration: settings.duration.trim(),
  };
  if (settings.attach) {
    return /^[1-9]\d{0,8}$/.test(settings.pid) ? { ...common, pid: Number(settings.pid) } : null;
  }
  const { words, error } = splitWords(settings.arguments);
  if (error || !settings.program.trim()) return null;
  return {
    ...common,
    program: settings.program.trim(),
    arguments: words,
    working_directory: settings.inProgramDirectory ? "" : settings.directory.trim(),
    in_program_directory: settings.inProgramDirectory,
    environment: settings.environment
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean),
    wrapper: settings.wrapper.trim(),
  };
}
