import "./icon.css";

const PATHS = {
  check: "M3 8.5l3.2 3.2L13 4.5",
  close: "M4.5 4.5l7 7m0-7l-7 7",
  chevron: "M6 4l4 4-4 4",
  plus: "M8 3v10M3 8h10",
  warning: "M8 2.2l6.3 11.3H1.7zM8 6.6v3m0 1.9v.1",
  pulse: "M1.5 9h3L6.3 3.5l3 9L11 9h3.5",
};

export function Icon({ name }: { name: keyof typeof PATHS }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
