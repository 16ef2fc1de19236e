import { useState } from "preact/hooks";
import { post } from "../api/client";
import type { Session } from "../api/types";
import { Icon } from "../components/icon";
import { asSentence } from "../format";
import { CloseButton, Dialog } from "./dialog";
import { ShortcutHelp, useShortcuts } from "./shortcuts";
import { ThemeChoice } from "./theme";

export function Brand() {
  return (
    <span class="brand">
      <Icon name="pulse" />
      Sonde
    </span>
  );
}

interface HeaderProps {
  session: Session;
  /** What is shown, unless it is the list of results. */
  place: string | null;
  onSession: (session: Session) => void;
  onExit: () => void;
}

export function Header({ session, place, onSession, onExit }: HeaderProps) {
  const [dialog, setDialog] = useState<"help" | "exit">();
  const [error, setError] = useState("");
  const close = (): void => setDialog(undefined);
  const fail = (failure: Error): void => {
    close();
    setError(asSentence(failure.message));
  };
  useShortcuts({
    "?": () => setDialog("help"),
    "/": () => document.querySelector<HTMLElement>("main input[type=search]")?.focus(),
    g: () =>
      document.querySelector<HTMLElement>("main .grid table")?.focus({ preventScroll: true }),
  });
  return (
    <header class="header">
      <Brand />
      <nav class="trail" aria-label="Breadcrumb">
        <a href="#view=results" aria-current={place ? undefined : "page"}>
          Results
        </a>
        {place && <Icon name="chevron" />}
        {place && <h1 class="ellipsis">{place}</h1>}
      </nav>
      {error && (
        <span class="danger ellipsis" role="alert">
          {error}
        </span>
      )}
      <span class="muted header-host">{session.host}</span>
      <a class="button" href="#view=configure">
        <Icon name="plus" />
        New analysis
      </a>
      <ThemeChoice />
      <button
        type="button"
        class="quiet"
        title="Keyboard shortcuts (?)"
        onClick={() => setDialog("help")}
      >
        Shortcuts
      </button>
      <button
        type="button"
        class="quiet"
        onClick={() => post<Session>("logout").then(onSession, fail)}
      >
        Log out
      </button>
      <button type="button" class="quiet" onClick={() => setDialog("exit")}>
        Exit
      </button>
      {dialog === "help" && <ShortcutHelp onClose={close} />}
      {dialog === "exit" && (
        <Dialog title="Stop the server?" onClose={close}>
          <p>
            The results stay on disk. To see them again, run <code>sonde serve</code>.
          </p>
          <div class="actions">
            <CloseButton>Cancel</CloseButton>
            <button type="button" class="primary" onClick={() => post("exit").then(onExit, fail)}>
              Stop server
            </button>
          </div>
        </Dialog>
      )}
    </header>
  );
}
