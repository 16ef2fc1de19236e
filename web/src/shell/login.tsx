// The steps before a session: the printed token, a new passphrase, or the passphrase.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { post } from "../api/client";
import type { Session } from "../api/types";
import { asSentence } from "../format";
import { Brand } from "./header";
import "./login.css";

const STEPS = {
  token: {
    title: "Enter the token",
    help: "Open the link that sonde serve printed, or paste it here. It works once.",
    label: "One-time token",
    complete: "off",
    action: "Continue",
    send: (text: string) =>
      post<Session>("login", { token: text.trim().replace(/^.*one-time-token=|[&#].*$/g, "") }),
  },
  "new-passphrase": {
    title: "Choose a passphrase",
    help: "It keeps the other users of this machine out. You log in with it from now on.",
    label: "New passphrase",
    complete: "new-password",
    action: "Set passphrase",
    send: (passphrase: string) => post<Session>("passphrase", { passphrase }),
  },
  passphrase: {
    title: "Log in",
    help: "If you forgot the passphrase, restart the server with --reset-passphrase.",
    label: "Passphrase",
    complete: "current-password",
    action: "Log in",
    send: (passphrase: string) => post<Session>("login", { passphrase }),
  },
};

/** A card in the middle of an empty page. */
export function Gate({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <main class="gate">
      <Brand />
      <div class="card">
        <h1>{title}</h1>
        {children}
      </div>
    </main>
  );
}

interface LoginProps {
  step: keyof typeof STEPS;
  problem: string;
  onSession: (session: Session) => void;
}

export function Login({ step, problem, onSession }: LoginProps) {
  const { title, help, label, complete, action, send } = STEPS[step];
  const [error, setError] = useState(problem);
  const [busy, setBusy] = useState(false);
  const secret = useRef<HTMLInputElement>(null);
  const repeated = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => secret.current?.focus(), []);
  const submit = (event: Event): void => {
    event.preventDefault();
    const text = secret.current?.value ?? "";
    if (repeated.current && repeated.current.value !== text) {
      setError("The two passphrases differ.");
      return;
    }
    setBusy(true);
    send(text).then(onSession, (failure: Error) => {
      setError(failure.message);
      setBusy(false);
      secret.current?.select();
    });
  };
  return (
    <Gate title={title}>
      <form onSubmit={submit}>
        <p class="muted">{help}</p>
        <label>
          {label}
          <input ref={secret} type="password" autocomplete={complete} required />
        </label>
        {step === "new-passphrase" && (
          <label>
            Repeat it
            <input ref={repeated} type="password" autocomplete={complete} required />
          </label>
        )}
        {error && (
          <p class="danger" role="alert">
            {asSentence(error)}
          </p>
        )}
        <button type="submit" class="primary" disabled={busy}>
          {action}
        </button>
      </form>
    </Gate>
  );
}
