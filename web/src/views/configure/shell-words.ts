const PIECE = /(\s+|\\\n)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)/sy;

/** Splits as a shell does, by its quotes and backslashes, and expands nothing. */
export function splitWords(text: string): { words: string[]; error?: string } {
  const words: string[] = [];
  let inWord = false;
  for (let at = 0; at < text.length; at = PIECE.lastIndex) {
    PIECE.lastIndex = at;
    const piece = PIECE.exec(text);
    if (!piece) {
      const fault =
        text[at] === "\\" ? "Nothing follows the last \\" : `A ${text[at]} is not closed`;
      return { words, error: `${fault}.` };
    }
    const [, space, single, double, escaped, plain] = piece;
    if (space === undefined) {
      const part = single ?? double?.replace(/\\([\\"$`])/g, "$1") ?? escaped ?? plain ?? "";
      words.push((inWord ? words.pop() : "") + part);
    }
    inWord = space === undefined;
  }
  return { words };
}
