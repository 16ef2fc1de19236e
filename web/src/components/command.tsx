import { useEffect, useState } from "preact/hooks";
import "./command.css";

const CONFIRMATION_MS = 1500;

/** A command line with a button that copies it. */
export function Command({ text }: { text: string }) {
  const [outcome, setOutcome] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setOutcome(""), CONFIRMATION_MS);
    return () => clearTimeout(timer);
  }, [outcome]);
  const copy = async (): Promise<void> => {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      setOutcome("Select it to copy");
    }
  };
  return (
    <div class="command">
      <code>{text}</code>
      <button type="button" class="quiet" aria-live="polite" onClick={copy}>
        {outcome || "Copy"}
      </button>
    </div>
  );
}
