// What a view shows in place of its data.
import type { ComponentChildren } from "preact";
import type { Answer } from "../api/client";
import { asSentence } from "../format";
import "./states.css";

export function EmptyState({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="state" role="status">
      <h2>{title}</h2>
      {children && <div class="muted">{children}</div>}
    </div>
  );
}

export function ErrorState({ error, children }: { error: string; children?: ComponentChildren }) {
  return (
    <div class="state" role="alert">
      <h2 class="danger">This cannot be shown</h2>
      <p>{asSentence(error)}</p>
      {children}
    </div>
  );
}

/** Appears only after a moment, so that a quick answer does not flicker. */
export function Loading() {
  return (
    <div class="state loading" role="status" aria-label="Loading">
      <span class="spinner" />
    </div>
  );
}

/** A line along the top of the window, while data that is shown is being replaced. */
export function Refreshing({ active }: { active: boolean }) {
  return active ? <div class="refreshing" role="progressbar" aria-label="Updating" /> : null;
}

/** Shows the answer's error, or that it is awaited, or what `children` makes of its data. */
export function Loaded<T>(props: { answer: Answer<T>; children: (data: T) => ComponentChildren }) {
  const { data, error, loading } = props.answer;
  if (error) return <ErrorState error={error} />;
  if (data === undefined) return <Loading />;
  return (
    <>
      <Refreshing active={loading} />
      {props.children(data)}
    </>
  );
}
