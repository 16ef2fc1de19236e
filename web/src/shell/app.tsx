import type { ComponentChildren } from "preact";
import { useEffect, useErrorBoundary, useState } from "preact/hooks";
import { ErrorState, Loading } from "../components/states";
import { useLocation } from "../location";
import { ConfigureView } from "../views/configure";
import { Header } from "./header";
import { Gate, Login } from "./login";
import { ResultPage } from "./result";
import { ResultListPage } from "./result-list";
import { useSession } from "./session";
import "./shell.css";

export function App() {
  const { session, problem, accept } = useSession();
  const [stopped, setStopped] = useState(false);
  const state = useLocation();
  const configuring = ["configure", "run"].includes(state.get("view") ?? "");
  const result = state.get("result");
  const place = configuring ? "Analysis" : result;
  useEffect(() => {
    document.title = place ? `${place} – Sonde` : "Sonde";
  }, [place]);

  if (stopped) {
    return (
      <Gate title="The server has stopped">
        <p class="muted">You can close this tab.</p>
      </Gate>
    );
  }
  if (!session) return problem ? <ErrorState error={problem} /> : <Loading />;
  if (session.step !== "done") {
    return <Login key={session.step} step={session.step} problem={problem} onSession={accept} />;
  }
  const page = () => {
    if (configuring) return <ConfigureView session={session} />;
    return result ? (
      <ResultPage key={result} state={state} />
    ) : (
      <ResultListPage session={session} state={state} />
    );
  };
  return (
    <>
      <Header session={session} place={place} onSession={accept} onExit={() => setStopped(true)} />
      <main class="main">
        <Boundary key={place}>{page()}</Boundary>
      </main>
    </>
  );
}

/** A fault in a page leaves the header working. */
function Boundary({ children }: { children: ComponentChildren }) {
  const [error, reset] = useErrorBoundary();
  if (!error) return <>{children}</>;
  return (
    <ErrorState error={String(error)}>
      <button type="button" onClick={reset}>
        Try again
      </button>
    </ErrorState>
  );
}
