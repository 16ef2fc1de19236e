import { useEffect, useState } from "preact/hooks";
import { toQuery, useQuery } from "../api/client";
import type { ResultEntry, ResultList, Session } from "../api/types";
import { Command } from "../components/command";
import { SearchBox } from "../components/controls";
import { EmptyState, Loaded } from "../components/states";
import { asSentence, countOf, formatBytes, formatDate, formatSeconds } from "../format";
import "./result-list.css";

const POLL_MS = 3000;
const STATES = {
  ready: null,
  collecting: <span class="badge good">collecting</span>,
  unfinalized: <span class="badge warning">not finalized</span>,
  unreadable: <span class="badge danger">unreadable</span>,
};

/** Asks again for as long as a result is being collected. */
function useResults() {
  const [asking, setAsking] = useState(true);
  const answer = useQuery<ResultList>(asking ? "results" : null, {});
  const collecting = answer.data?.results.some((entry) => entry.state === "collecting");
  useEffect(() => {
    if (!collecting) return;
    setAsking(false);
    const timer = setTimeout(() => setAsking(true), POLL_MS);
    return () => clearTimeout(timer);
  }, [answer.data]);
  return answer;
}

export function ResultListPage({ session, state }: { session: Session; state: URLSearchParams }) {
  const answer = useResults();
  const search = (state.get("search") ?? "").toLowerCase();
  const matches = ({ name, command, analysis }: ResultEntry) =>
    [name, command, analysis].join(" ").toLowerCase().includes(search);
  return (
    <Loaded answer={answer}>
      {({ results, more }) =>
        results.length ? (
          <div class="page">
            <div class="results-heading">
              <h1>Results</h1>
              <span class="muted ellipsis spacer">{session.data_directory}</span>
              <SearchBox state={state} label="Search results" />
            </div>
            <ResultTable entries={results.filter(matches)} />
            {more > 0 && (
              <p class="muted">
                Not listed: {countOf(more, "older result")}. Serve a folder further down to see
                them.
              </p>
            )}
          </div>
        ) : (
          <EmptyState title="No results yet">
            <div class="results-empty">
              <p>
                There are none in {session.data_directory}. Choose New analysis, or run this there:
              </p>
              <Command text="sonde collect hotspots -- ./program" />
            </div>
          </EmptyState>
        )
      }
    </Loaded>
  );
}

function ResultTable({ entries }: { entries: ResultEntry[] }) {
  if (!entries.length) return <EmptyState title="No result matches" />;
  return (
    <div class="card results">
      <table class="table" aria-label="Results">
        <thead>
          <tr>
            {["Result", "Analysis", "Command", "Started"].map((title) => (
              <th key={title} scope="col">
                {title}
              </th>
            ))}
            {["Elapsed", "CPU Time", "Size"].map((title) => (
              <th key={title} scope="col" class="number">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {entries.map((entry) => (
            <ResultRow key={entry.name} entry={entry} />
          ))}
        </tbody>
      </table>
    </div>
  );
}

function ResultRow({ entry }: { entry: ResultEntry }) {
  const seconds = (value?: number) => value !== undefined && formatSeconds(value);
  return (
    <tr>
      <td>
        {entry.state === "unreadable" ? (
          entry.name
        ) : (
          <a href={`#${toQuery({ result: entry.name })}`}>{entry.name}</a>
        )}{" "}
        {STATES[entry.state]}
      </td>
      {entry.error ? (
        <td colSpan={5} class="results-error muted">
          {asSentence(entry.error)}
        </td>
      ) : (
        <>
          <td>{entry.analysis}</td>
          <td class="results-command mono muted ellipsis" title={entry.command}>
            {entry.state === "unfinalized"
              ? "Run 'sonde finalize' on it to see its source."
              : entry.command}
          </td>
          <td class="muted">{entry.start_unix_s ? formatDate(entry.start_unix_s) : ""}</td>
          <td class="number">{seconds(entry.elapsed_s)}</td>
          <td class="number">{seconds(entry.cpu_s)}</td>
        </>
      )}
      <td class="number muted">{formatBytes(entry.size_bytes)}</td>
    </tr>
  );
}
