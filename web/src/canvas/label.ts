// Makes names fit the boxes that they are drawn in.

const OPERATOR = /operator\s*(?:\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?)/y;

/** Replaces what stands between the outermost brackets of a kind. */
function collapse(name: string, open: string, close: string, stub: string): string {
  let kept = "";
  let depth = 0;
  for (let at = 0; at < name.length; at++) {
    OPERATOR.lastIndex = at;
    const token = OPERATOR.exec(name)?.[0] ?? name.charAt(at);
    at += token.length - 1;
    if (token === open) kept += depth++ === 0 ? stub : "";
    else if (token === close && depth > 0) depth--;
    else if (depth === 0) kept += token;
  }
  return depth === 0 ? kept : name;
}

/** Ever shorter forms: a function loses template arguments, parameters, then outer scopes. */
export function shortForms(name: string): string[] {
  const plain = collapse(name.replaceAll("(anonymous namespace)::", ""), "<", ">", "<…>");
  if (!plain.includes("::") && plain.includes(" (")) return [name];
  const scopes = collapse(plain, "(", ")", "")
    .replace(/ const\b/g, "")
    .split("::");
  // "operator()" and "{lambda#1}" say nothing without the function around them.
  let last = scopes.length - 1;
  while (last > 0 && /^(operator\(\)|\{lambda)/.test(scopes[last] ?? "")) last--;
  const tails = scopes.slice(0, last + 1).map((_, first) => scopes.slice(first).join("::"));
  return [name, plain, ...tails];
}

/** The first form that fits, or the start of the last one. */
export function fitLabel(
  context: CanvasRenderingContext2D,
  forms: string[],
  width: number,
): string {
  if (width < 22) return "";
  const fits = (text: string): boolean =>
    text.length * 3 <= width && context.measureText(text).width <= width;
  const whole = forms.find(fits);
  if (whole !== undefined) return whole;
  const letters = [...(forms.at(-1) ?? "").slice(0, width / 5)];
  while (letters.length > 0 && !fits(`${letters.join("")}…`)) letters.pop();
  return letters.length > 2 ? `${letters.join("")}…` : "";
}
