// Colours for a line of code. It sees one line at a time, and knows only what most languages share.

const TOKENS = new RegExp(
  [
    String.raw`(\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:\s.*|\/|$)|^\s*!\s.*)`,
    String.raw`("(?:\\.|[^"\\])*"?|\b(?:0x[\da-f]+|\d[\d.]*(?:e[-+]?\d+)?)[ful]*\b)`,
    String.raw`(^\s*#\s*\w+|\b(?:if|else|for|while|do|switch|case|break|continue|return|goto|const|static|struct|class|template|auto|void|bool|char|int|long|unsigned|float|double|then|end|call|fn|let|match)\b)`,
  ].join("|"),
);
const CLASSES = [undefined, "code-comment", "code-literal", "code-keyword"];
const LONGEST_COLOURED = 500;

export function SourceText({ text }: { text: string }) {
  // Splitting gives plain text, then a piece for each group, and so on.
  const pieces = text.length > LONGEST_COLOURED ? [text] : text.split(TOKENS);
  return (
    <span class="code" title={text.trim()}>
      {pieces.map(
        (piece, index) =>
          piece && (
            <span key={index} class={CLASSES[index % CLASSES.length]}>
              {piece}
            </span>
          ),
      )}
    </span>
  );
}

export function Instruction({ text }: { text: string }) {
  const [mnemonic = ""] = text.split(" ", 1);
  return (
    <span class="code" title={text}>
      <span class="code-mnemonic">{mnemonic}</span>
      {text.slice(mnemonic.length)}
    </span>
  );
}
