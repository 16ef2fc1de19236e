// The snapshot's metrics against their thresholds, and what the threads did with their time.
import type { Metric, Performance } from "../api/performance";
import { Card } from "../components/card";
import { Icon } from "../components/icon";
import { formatMemory, formatPercent, formatSeconds } from "../format";
import "./performance.css";

const FORMATS: Record<Metric["unit"], (value: number) => string> = {
  seconds: formatSeconds,
  fraction: formatPercent,
  ratio: (value) => value.toFixed(2),
  bytes: formatMemory,
};

const INKS: Record<string, string> = {
  work: "green",
  allocator: "yellow",
  kernel: "orange",
  io: "sky",
  lock: "vermilion",
  openmp: "purple",
  mpi: "blue",
};
const LEAST_SHOWN_SHARE = 0.0005;

export function Metrics({ page }: { page: Performance }) {
  const missing = page.metrics.filter(({ value }) => value === null);
  return (
    <Card title="Metrics">
      <dl class="metrics">
        {page.metrics.map(
          (metric) =>
            metric.value !== null &&
            metric.id !== "elapsed" && (
              <Tile key={metric.id} metric={metric} value={metric.value} />
            ),
        )}
      </dl>
      {missing.length > 0 && (
        <dl class="unavailable">
          {missing.map(({ id, title, detail }) => (
            <div key={id}>
              <dt>{title}</dt>
              <dd class="muted">Not available: {detail}.</dd>
            </div>
          ))}
        </dl>
      )}
    </Card>
  );
}

function Tile({ metric, value }: { metric: Metric; value: number }) {
  const { unit, threshold, alarm } = metric;
  const limit = (at: number) => (unit === "fraction" ? `${Math.round(100 * at)}%` : String(at));
  const scale = unit === "fraction" ? 1 : Math.max(2 * (threshold ?? 0), value);
  return (
    <div class={alarm ? "metric alarm" : "metric"}>
      <dt>
        {metric.title} {metric.estimate && <span class="badge">estimate</span>}
      </dt>
      <dd class="metric-value">
        <strong>{FORMATS[unit](value)}</strong>
        {alarm && (
          <span role="img" aria-label="Alarm">
            <Icon name="warning" />
          </span>
        )}
        {threshold !== null && (
          <span class="muted">
            aim {metric.low_is_bad ? "above" : "below"} {limit(threshold)}
          </span>
        )}
      </dd>
      {threshold !== null && (
        <dd
          class="gauge"
          style={{ "--value": Math.min(1, value / scale), "--limit": threshold / scale }}
        />
      )}
      {metric.detail && <dd class="figure-detail">{metric.detail}</dd>}
    </div>
  );
}

export function TimeUse({ page }: { page: Performance }) {
  const uses = page.time.filter(({ fraction }) => fraction >= LEAST_SHOWN_SHARE);
  if (!uses.length) return null;
  const ink = (id: string) => `var(--${INKS[id] ?? "muted"})`;
  return (
    <Card title="Where the busy threads' time went">
      <div class="uses" aria-hidden="true">
        {uses.map(({ id, title, fraction }) => (
          <span key={id} title={title} style={{ flexGrow: 100 * fraction, background: ink(id) }} />
        ))}
      </div>
      <ul class="use-legend">
        {uses.map(({ id, title, time_s, fraction }) => (
          <li key={id}>
            <i style={{ background: ink(id) }} />
            {title} <strong>{formatPercent(fraction)}</strong>
            <span class="muted">{formatSeconds(time_s)}</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
