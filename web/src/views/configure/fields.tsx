import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";

interface TextProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
  placeholder?: string | undefined;
  hint?: ComponentChildren;
  disabled?: boolean;
  /** More than one makes it a text area. */
  rows?: number;
  /** Makes it a menu, whose first item leaves the default. */
  options?: string[] | undefined;
}

export function Field({ label, onChange, hint, rows, options, ...rest }: TextProps) {
  const id = useId();
  const shared = {
    id,
    "aria-describedby": hint ? `${id}-hint` : undefined,
    onInput: (event: { currentTarget: { value: string } }) => onChange(event.currentTarget.value),
  };
  const typed = { ...shared, ...rest, spellcheck: false, autocomplete: "off" };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {options ? (
        <select {...shared} value={rest.value}>
          <option value="">default</option>
          {options.map((option) => (
            <option key={option}>{option}</option>
          ))}
        </select>
      ) : rows ? (
        <textarea class="mono" rows={rows} {...typed} />
      ) : (
        <input class="mono" type="text" {...typed} />
      )}
      {hint && (
        <div id={`${id}-hint`} class="hint">
          {hint}
        </div>
      )}
    </div>
  );
}

interface SwitchProps {
  label: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

export function Switch({ label, checked, onChange }: SwitchProps) {
  const id = useId();
  return (
    <div class="switch">
      <input
        id={id}
        type="checkbox"
        checked={checked}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <label for={id}>{label}</label>
    </div>
  );
}
