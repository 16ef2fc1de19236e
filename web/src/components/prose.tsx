import "./prose.css";

/** Sets what is in backticks, and each compiler flag, as code that no line's end divides. */
export function Prose({ text }: { text: string }) {
  const pieces = text.split(/(`[^`]+`|(?<=^|[\s(])--?[a-zA-Z](?:[\w=.-]*\w)?)/);
  return (
    <>
      {pieces.map((piece, index) =>
        index % 2 ? (
          <code key={index} class="unbroken">
            {piece.replaceAll("`", "")}
          </code>
        ) : (
          piece
        ),
      )}
    </>
  );
}
