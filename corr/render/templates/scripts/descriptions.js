// Describes positions and actions in words.

const SIDES = /** @type {const} */ (["red", "blue"]);
const SIDE_NAME = { red: "Red", blue: "Blue" };
/** @type {Record<string, string>} */
const PIECE_NAME = {
  R: "Red's hoplite",
  B: "Blue's hoplite",
  O: "the Rogue",
  M: "the Monument",
  D: "diamond",
  P: "paper",
  S: "scissors",
};
/** @type {Record<string, string>} */
const HOW_WON = {
  goal: "by reaching a goal",
  elimination: "by elimination",
  capture: "by capturing all of a kind",
  blocked: "as the other side cannot move",
};

/**
 * Return the number of the turn that is due, such as "3." or "3...".
 * @type {(position: Position) => string}
 */
const turnLabel = ({ number, side }) => `${number}${side === "red" ? "." : "..."}`;

/**
 * Name some pieces, from their letters.
 * @type {(pieces: string) => string}
 */
const describePieces = (pieces) =>
  [...pieces.toUpperCase()].map((letter) => PIECE_NAME[letter]).join(", ");

/**
 * Describe a point and what stands on it, for a screen reader.
 * @type {(position: Position, point: string) => string}
 */
function describePoint({ game, cells }, point) {
  const pieces = cells[point];
  if (!pieces) return point;
  let owner = "";
  if (game === "egalicon") owner = EGALICON_PIECES.red.includes(pieces[0]) ? "Red's " : "Blue's ";
  const tower = pieces.length > 1 ? "tower, from the bottom: " : "";
  return `${point}, ${owner}${tower}${describePieces(pieces)}`;
}

/**
 * Describe an action in a sentence.
 * @type {(played: PlayedAction) => string}
 */
function describeAction({ action: { kind, origin, target, capture }, before }) {
  const player = SIDE_NAME[before.side];
  if (kind === "reinforce") return `${player} reinforces ${target}`;
  if (kind === "rogue") return `${player} brings the Rogue to ${target}`;
  if (kind === "push") return `${player} pushes from ${origin} against ${target}`;
  const pieces = before.cells[origin];
  let what = origin;
  if (pieces === "O") what = `the Rogue from ${origin}`;
  else if (kind === "top") what = `the top of ${origin}`;
  else if (pieces.length > 1) what = `the tower on ${origin}`;
  return capture
    ? `${player} captures ${target} with ${what}`
    : `${player} moves ${what} to ${target}`;
}

/**
 * Describe the pieces that an action removes.
 * @type {(played: PlayedAction) => string}
 */
function describeLosses({ before, losses }) {
  const sentences = losses.map(({ point, pieces, pushedOff }) => {
    if (before.game === "egalicon")
      return `${SIDE_NAME[OTHER_SIDE[before.side]]} loses ${describePieces(pieces)}`;
    return pushedOff
      ? `${PIECE_NAME[pieces]} is pushed off the board at ${point}`
      : `${PIECE_NAME[pieces]} on ${point} dies alone`;
  });
  return sentences.join("; ").replace(/^t/, "T");
}

/**
 * Say who has won, and how.
 * @type {(outcome: Outcome) => string}
 */
const describeOutcome = ({ winner, by }) => `${SIDE_NAME[winner]} wins ${HOW_WON[by]}`;

/**
 * Describe what a side has left: its reserve, or its pieces of each kind.
 * @type {(position: Position, side: Side) => string}
 */
function describeMaterial({ game, cells }, side) {
  const pieces = Object.values(cells).join("");
  /** @type {(letter: string) => number} */
  const count = (letter) => pieces.split(letter).length - 1;
  if (game === "phalanx") return `${HOPLITES_PER_SIDE - count(HOPLITE[side])} in reserve`;
  return [...EGALICON_PIECES[side]]
    .map((letter) => `${count(letter)} ${letter.toUpperCase()}`)
    .join(", ");
}

/**
 * Return the name of the player who has a side.
 * @type {(game: Game, side: Side) => string}
 */
const playerName = (game, side) => game.players[SIDES.indexOf(side)];

/**
 * Return "1 action", "2 actions" and so on.
 * @type {(count: number) => string}
 */
const countActions = (count) => `${count} action${count === 1 ? "" : "s"}`;
