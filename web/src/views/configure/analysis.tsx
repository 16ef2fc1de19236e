// How it is profiled. The analyses and knobs are whichever the server lists.
import type { Choices } from "../../api/runs";
import { asSentence } from "../../format";
import { Field, Switch } from "./fields";
import { type FieldProps, TRACE_ANALYSIS } from "./settings";

export function Analysis({ choices, settings, change }: FieldProps & { choices: Choices }) {
  const usual = choices.analyses[0]?.name ?? "";
  return (
    <section class="card">
      <header>
        <h2>What to find out</h2>
      </header>
      <div class="analyses" role="radiogroup" aria-label="Analysis">
        {choices.analyses.map(({ name, description }) => (
          <label key={name}>
            <input
              type="radio"
              name="analysis"
              checked={settings.analysis === name}
              onChange={() => change({ analysis: name })}
            />
            <strong>{name}</strong>
            <span class="muted">{description}</span>
          </label>
        ))}
      </div>
      <Switch
        label="Trace MPI"
        checked={settings.analysis === TRACE_ANALYSIS}
        onChange={(on) => change({ analysis: on ? TRACE_ANALYSIS : usual })}
      />
      <Switch
        label="Start paused"
        checked={settings.startPaused}
        onChange={(startPaused) => change({ startPaused })}
      />
      <div class="knobs">
        <Field
          label="Stop after"
          placeholder="seconds"
          hint="Without it, the collection lasts until the program ends."
          value={settings.duration}
          onChange={(duration) => change({ duration })}
        />
        {choices.knobs.map(({ name, value, description }) => (
          <Field
            key={name}
            label={name}
            placeholder={value.toLowerCase()}
            options={value.includes("|") ? value.split("|") : undefined}
            hint={asSentence(description)}
            value={settings.knobs[name] ?? ""}
            onChange={(text) => change({ knobs: { ...settings.knobs, [name]: text } })}
          />
        ))}
      </div>
    </section>
  );
}
