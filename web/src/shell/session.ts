import { useEffect, useState } from "preact/hooks";
import { get, post, SESSION_LOST } from "../api/client";
import type { Session } from "../api/types";
import { navigate } from "../location";

/** Takes the token out of the address bar, so that it reaches no bookmark. */
function takeToken(): string | null {
  const token = new URLSearchParams(window.location.search).get("one-time-token");
  if (token) window.history.replaceState(null, "", window.location.pathname + window.location.hash);
  return token;
}

/** `problem` says why there is no session, or why the token of the URL was refused. */
export function useSession() {
  const [session, setSession] = useState<Session>();
  const [problem, setProblem] = useState("");
  const accept = (next: Session): void => {
    if (next.open && !window.location.hash) navigate({ result: next.open }, true);
    setProblem("");
    setSession(next);
  };
  useEffect(() => {
    const fail = (error: Error): void => setProblem(error.message);
    const begin = async (token: string | null): Promise<void> => {
      const known = await get<Session>("session");
      if (!token || known.step === "done" || known.step === "new-passphrase") return accept(known);
      await post<Session>("login", { token }).then(accept, (error: Error) => {
        fail(error);
        setSession(known);
      });
    };
    const refresh = (): void => void get<Session>("session").then(setSession, fail);
    begin(takeToken()).catch(fail);
    window.addEventListener(SESSION_LOST, refresh);
    return () => window.removeEventListener(SESSION_LOST, refresh);
  }, []);
  return { session, problem, accept };
}
