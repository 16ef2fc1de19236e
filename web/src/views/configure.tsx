// "Configure analysis", and the run that it starts.
import { useQuery } from "../api/client";
import type { Choices } from "../api/runs";
import type { Session } from "../api/types";
import { Command } from "../components/command";
import { EmptyState, Loaded } from "../components/states";
import { useLocation } from "../location";
import { RunForm } from "./configure/form";
import { LiveRun } from "./configure/live-run";
import "./configure.css";

function Form({ session }: { session: Session }) {
  const choices = useQuery<Choices>("runs/choices", {});
  return <Loaded answer={choices}>{(data) => <RunForm session={session} choices={data} />}</Loaded>;
}

export function ConfigureView({ session }: { session: Session }) {
  const state = useLocation();
  if (!session.profiling_enabled) {
    return (
      <EmptyState title="This server only shows results">
        <p>To start programs from this page, exit the server and start it again with:</p>
        <Command text="sonde serve --enable-server-profiling" />
      </EmptyState>
    );
  }
  const id = state.get("view") === "run" && state.get("run");
  return id ? <LiveRun key={id} id={Number(id)} /> : <Form session={session} />;
}
