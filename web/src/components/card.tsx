// What the cards of the summary are made of.
import type { ComponentChildren } from "preact";
import { FunctionName, isMarker } from "./cells";
import "./card.css";

/** Gives the link to a function's source. A page without a server has none. */
export type SourceLink = ((name: string) => string) | undefined;

export function Card(props: { title: string; children: ComponentChildren }) {
  return (
    <section class="card" aria-label={props.title}>
      <h2>{props.title}</h2>
      {props.children}
    </section>
  );
}

export function Figure({ label, value, detail }: { label: string; value: string; detail: string }) {
  return (
    <div class="figure">
      <dt>{label}</dt>
      <dd class="figure-value">{value}</dd>
      <dd class="figure-detail">{detail}</dd>
    </div>
  );
}

/** Pairs of a label and a value. Those without a value are left out. */
export function Facts({ facts }: { facts: [string, string | false][] }) {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function FunctionLink({ name, link }: { name: string; link: SourceLink }) {
  if (!link || !name || isMarker(name)) return <FunctionName name={name} />;
  return (
    <a class="function-link" href={link(name)} tabIndex={-1}>
      <FunctionName name={name} />
    </a>
  );
}

/** What Enter does on a row that has a FunctionLink. */
export function follow(link: SourceLink, name: string): void {
  if (link && name && !isMarker(name)) window.location.assign(link(name));
}
