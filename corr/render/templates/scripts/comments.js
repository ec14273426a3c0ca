// Lays out comments, each under its writer's name and in the direction of its words.

// An action, perhaps after its turn's number.
const ACTION_PATTERN = String.raw`(?:\d+\.+ ?)?(?:[ROPT] ?)?[a-i][1-9](?:[-x][a-i][1-9])?`;
// A run of actions, or a result.
const NOTATION = new RegExp(
  String.raw`\b(${ACTION_PATTERN}(?:,? ${ACTION_PATTERN})*|1-0|0-1|1/2-1/2)\b`,
);
const RIGHT_TO_LEFT = /[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

/**
 * Return the direction in which most of a text's letters are written.
 * @type {(words: string) => "ltr" | "rtl"}
 */
function findDirection(words) {
  const letters = words.match(/\p{L}/gu) ?? [];
  const rightToLeft = letters.filter((letter) => RIGHT_TO_LEFT.test(letter));
  return 2 * rightToLeft.length > letters.length ? "rtl" : "ltr";
}

/**
 * Return a comment as a paragraph. Names and moves are isolated, so that they keep their order.
 * @type {(comment: GameComment) => HTMLElement}
 */
function makeComment({ by, text }) {
  // Splitting leaves the words at the even places, and the notation at the odd ones.
  const parts = text.split(NOTATION);
  const nodes = parts.map((part, index) =>
    index % 2 ? Object.assign(element("bdi", "", part), { dir: "ltr" }) : part,
  );
  const paragraph = element("p", "comment", element("bdi", "writer", by), ": ", ...nodes);
  paragraph.dir = findDirection(parts.filter((_, index) => index % 2 === 0).join(" "));
  return paragraph;
}
