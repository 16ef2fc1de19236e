import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Modal for as long as it is rendered. */
export function Dialog(props: { title: string; onClose: () => void; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog class="card dialog" ref={dialog} aria-label={props.title} onClose={props.onClose}>
      <h1>{props.title}</h1>
      {props.children}
    </dialog>
  );
}

/** Closes its dialog in the browser's own way, which gives the focus back. */
export function CloseButton({ children }: { children: string }) {
  return (
    <button type="button" onClick={(event) => event.currentTarget.closest("dialog")?.close()}>
      {children}
    </button>
  );
}
