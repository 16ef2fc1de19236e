// What is profiled: a program to start, or a process that runs already.
import { useState } from "preact/hooks";
import { useQuery } from "../../api/client";
import type { ProcessList } from "../../api/runs";
import { Loaded } from "../../components/states";
import { countOf } from "../../format";
import { Field, Switch } from "./fields";
import type { FieldProps } from "./settings";
import { splitWords } from "./shell-words";

function Words({ text }: { text: string }) {
  const { words, error } = splitWords(text);
  if (error) return <span class="danger">{error}</span>;
  if (!words.length) return <>Quote as in a shell. Nothing is expanded or redirected.</>;
  return (
    <ol class="words" aria-label="As the program gets them">
      {words.map((word, index) => (
        <li key={index}>{word}</li>
      ))}
    </ol>
  );
}

function Launch({ settings, change, directory }: FieldProps & { directory: string | undefined }) {
  return (
    <>
      <Field
        label="Program"
        placeholder="/path/to/program, or a name on PATH"
        value={settings.program}
        onChange={(program) => change({ program })}
      />
      <Field
        label="Arguments"
        value={settings.arguments}
        hint={<Words text={settings.arguments} />}
        onChange={(text) => change({ arguments: text })}
      />
      <Field
        label="Working directory"
        placeholder={settings.inProgramDirectory ? "" : directory}
        disabled={settings.inProgramDirectory}
        value={settings.inProgramDirectory ? "" : settings.directory}
        onChange={(text) => change({ directory: text })}
      />
      <Switch
        label="Use the program's own directory"
        checked={settings.inProgramDirectory}
        onChange={(inProgramDirectory) => change({ inProgramDirectory })}
      />
      <Field
        label="Environment"
        rows={2}
        placeholder="OMP_NUM_THREADS=8"
        hint="One NAME=VALUE on each line, added to the server's own."
        value={settings.environment}
        onChange={(environment) => change({ environment })}
      />
      <Field
        label="Wrapper script"
        rows={2}
        placeholder={'mpirun -np 4 "$@"'}
        hint={'Optional. It is run by sh, and "$@" stands for Sonde\'s command.'}
        value={settings.wrapper}
        onChange={(wrapper) => change({ wrapper })}
      />
    </>
  );
}

function Processes({ list, search, ...form }: FieldProps & { list: ProcessList; search: string }) {
  const shown = list.processes.filter(({ pid, command }) =>
    `${pid} ${command}`.toLowerCase().includes(search.toLowerCase()),
  );
  return (
    <div class="processes" role="radiogroup" aria-label="Your processes">
      {shown.map(({ pid, command, cpu_s }) => (
        <label key={pid} title={command}>
          <input
            type="radio"
            name="process"
            checked={form.settings.pid === String(pid)}
            onChange={() => form.change({ pid: String(pid) })}
          />
          <span class="muted">{pid}</span>
          <span class="mono ellipsis">{command}</span>
          <span class="muted">{cpu_s.toFixed(1)} s of CPU</span>
        </label>
      ))}
      {!shown.length && <p class="muted">No process of yours matches.</p>}
      {list.more > 0 && (
        <p class="muted">
          {countOf(list.more, "idler process is", "idler processes are")} not listed.
        </p>
      )}
    </div>
  );
}

function Attach(form: FieldProps) {
  const [search, setSearch] = useState("");
  const [round, setRound] = useState(0);
  const answer = useQuery<ProcessList>("runs/processes", { round });
  return (
    <>
      <Field
        label="Process ID"
        value={form.settings.pid}
        hint="It goes on running when the collection ends."
        onChange={(pid) => form.change({ pid: pid.trim() })}
      />
      <div class="process-search">
        <input
          type="search"
          aria-label="Search your processes"
          placeholder="Search your processes"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
        <button type="button" onClick={() => setRound(round + 1)}>
          Refresh
        </button>
      </div>
      <Loaded answer={answer}>
        {(list) => <Processes list={list} search={search} {...form} />}
      </Loaded>
    </>
  );
}

export function Target({ directory, ...form }: FieldProps & { directory: string | undefined }) {
  return (
    <section class="card">
      <header>
        <h2>What to profile</h2>
        <div class="segments" role="radiogroup" aria-label="Target">
          {[false, true].map((attach) => (
            <label key={attach}>
              <input
                type="radio"
                name="target"
                checked={form.settings.attach === attach}
                onChange={() => form.change({ attach })}
              />
              {attach ? "Attach to a process" : "Start a program"}
            </label>
          ))}
        </div>
      </header>
      {form.settings.attach ? <Attach {...form} /> : <Launch directory={directory} {...form} />}
    </section>
  );
}
