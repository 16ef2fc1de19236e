// The row of tabs, in the served page and in the one that is a file.
export interface Tab {
  name: string;
  title: string;
}

export function focusTab({ name }: Tab): void {
  document.getElementById(`tab-${name}`)?.focus();
}

export function Tabs<T extends Tab>(props: {
  tabs: T[];
  current: T | undefined;
  onChoose: (tab: T) => void;
}) {
  const { tabs, current } = props;
  const choose = (tab: T | undefined): void => {
    if (!tab) return;
    props.onChoose(tab);
    focusTab(tab);
  };
  const step = (from: number, event: KeyboardEvent): void => {
    const to = { ArrowLeft: from - 1, ArrowRight: from + 1, Home: 0, End: -1 }[event.key];
    if (to !== undefined && !event.altKey) choose(tabs.at(to % tabs.length));
  };
  return (
    <div class="tabs" role="tablist" aria-label="Views">
      {tabs.map((tab, index) => (
        <button
          key={tab.name}
          type="button"
          role="tab"
          id={`tab-${tab.name}`}
          aria-controls="panel"
          aria-selected={tab === current}
          tabIndex={tab === current ? 0 : -1}
          onClick={() => choose(tab)}
          onKeyDown={(event) => step(index, event)}
        >
          {tab.title}
        </button>
      ))}
    </div>
  );
}
