// The rules of both games, for drawing and for composing a turn. Python is the judge, and a test
// holds this script to it.

/**
 * @typedef {"red" | "blue"} Side
 * @typedef {"phalanx" | "egalicon"} GameName
 * @typedef {Record<string, string>} Cells By point: a piece's letter, or a tower from the bottom.
 * @typedef {[number, number]} Step Files and ranks.
 * @typedef {{winner: Side, by: string}} Outcome
 * @typedef {{game: GameName, cells: Cells, side: Side, number: number, left: number,
 *   hasRogue: boolean, outcome: Outcome | null}} Position
 * @typedef {{kind: "reinforce" | "rogue" | "move" | "push" | "top", origin: string,
 *   target: string, capture: boolean}} Action
 * @typedef {{point: string, pieces: string, pushedOff: Step | null}} Loss
 *   `pushedOff` is the direction in which it left the board.
 * @typedef {{action: Action, before: Position, after: Position, slides: [string, string][],
 *   losses: Loss[]}} PlayedAction
 */

const SIZE = { phalanx: 9, egalicon: 6 };
const OTHER_SIDE = /** @type {const} */ ({ red: "blue", blue: "red" });
const HOPLITE = { red: "R", blue: "B" };
const HOPLITES_PER_SIDE = 9;
const GOALS = { red: ["h9", "i8"], blue: ["a2", "b1"] };
const EGALICON_PIECES = { red: "DPS", blue: "dps" };
/** @type {Record<string, string>} */
const BEATS = { S: "p", D: "s", P: "d", s: "P", d: "S", p: "D" };
const ACTION_PREFIX = { reinforce: "R ", rogue: "O ", move: "", push: "P ", top: "T " };
/** @type {Step[]} */
const STRAIGHT = [
  [1, 0],
  [-1, 0],
  [0, 1],
  [0, -1],
];
/** @type {Step[]} */
const ALL_DIRECTIONS = [...STRAIGHT, [1, 1], [1, -1], [-1, 1], [-1, -1]];

/**
 * Return a point's file and rank, counted from 0.
 * @type {(point: string) => Step}
 */
const coordinates = (point) => [point.charCodeAt(0) - 97, Number(point[1]) - 1];

/**
 * Return the name of the point at some coordinates, or an empty string if it is off the board.
 * @type {(game: GameName, place: Step) => string}
 */
function pointAt(game, [file, rank]) {
  const last = SIZE[game] - 1;
  const isCorner = game === "phalanx" && file % last === 0 && rank % last === 0;
  const isOn = Math.min(file, rank) >= 0 && Math.max(file, rank) <= last && !isCorner;
  return isOn ? String.fromCharCode(97 + file) + (rank + 1) : "";
}

/**
 * Return the point one step away, or an empty string if it is off the board.
 * @type {(game: GameName, point: string, step: Step) => string}
 */
function stepFrom(game, point, [files, ranks]) {
  const [file, rank] = coordinates(point);
  return pointAt(game, [file + files, rank + ranks]);
}

/**
 * Return how many actions a side has in a turn. In Phalanx, Blue's first turn has an extra one.
 * @type {(game: GameName, side: Side, number: number) => number}
 */
function actionsPerTurn(game, side, number) {
  if (game === "egalicon") return 1;
  return number === 1 && side === "blue" ? 4 : 3;
}

/**
 * Parse a position as corr writes it.
 * @type {(game: GameName, text: string) => Position}
 */
function readPosition(game, text) {
  const [ranks, letter, count, reserve] = text.split(" ");
  /** @type {Cells} */
  const cells = {};
  for (const [row, rank] of ranks.split("/").entries()) {
    let file = 0;
    for (const [, gap, tower, piece] of rank.matchAll(/(\d)|\((\w+)\)|(\w)/g)) {
      if (!gap) cells[pointAt(game, [file, SIZE[game] - 1 - row])] = tower ?? piece;
      file += Number(gap ?? 1);
    }
  }
  const side = letter === "b" ? "blue" : "red";
  const number = Number(count);
  const hasRogue = reserve === "O" || Object.values(cells).includes("O");
  return {
    game,
    cells,
    side,
    number,
    left: actionsPerTurn(game, side, number),
    hasRogue,
    outcome: null,
  };
}

/**
 * Return an action in PGX notation.
 * @type {(action: Action) => string}
 */
function actionText({ kind, origin, target, capture }) {
  if (!origin) return ACTION_PREFIX[kind] + target;
  return ACTION_PREFIX[kind] + origin + (capture ? "x" : "-") + target;
}

/**
 * List the actions that the side on turn may take.
 * @type {(position: Position) => Action[]}
 */
function legalActions(position) {
  if (position.outcome) return [];
  if (position.game === "phalanx") return phalanxActions(position);
  return egaliconActions(position.cells, position.side);
}

/**
 * Return the position with the other side on turn.
 * @type {(position: Position) => Position}
 */
function endTurn(position) {
  const side = OTHER_SIDE[position.side];
  const number = position.number + Number(side === "red");
  return { ...position, side, number, left: actionsPerTurn(position.game, side, number) };
}

/**
 * Play a legal action, and return the new position with the pieces that moved or were lost.
 * @type {(before: Position, action: Action) => PlayedAction}
 */
function play(before, action) {
  const after = { ...before, cells: { ...before.cells }, left: before.left - 1 };
  /** @type {PlayedAction} */
  const played = { action, before, after, slides: [], losses: [] };
  after.outcome = before.game === "phalanx" ? playPhalanx(played) : playEgalicon(played);
  return after.left === 0 || after.outcome ? { ...played, after: endTurn(after) } : played;
}

// Phalanx. A side's friends are its hoplites and, on its own turn, the Rogue.

/**
 * List the points next to a point, without diagonals.
 * @type {(point: string) => string[]}
 */
const neighbours = (point) =>
  STRAIGHT.map((step) => stepFrom("phalanx", point, step)).filter(Boolean);

/**
 * List the points that hold one of these pieces.
 * @type {(cells: Cells, letters: string) => string[]}
 */
const findPieces = (cells, letters) =>
  Object.keys(cells).filter((point) => letters.includes(cells[point]));

/**
 * List the unbroken line of these pieces that starts at a point.
 * @type {(cells: Cells, start: string, step: Step, letters: string) => string[]}
 */
function lineFrom(cells, start, step, letters) {
  const line = [];
  for (let at = start; cells[at] && letters.includes(cells[at]); at = stepFrom("phalanx", at, step))
    line.push(at);
  return line;
}

/**
 * List the points of both sides' pieces that a push moves. It is empty if the push is illegal.
 * @type {(position: Position, front: string, step: Step) => string[]}
 */
function pushedLine({ cells, side }, front, step) {
  const own = HOPLITE[side];
  const enemy = HOPLITE[OTHER_SIDE[side]];
  const contact = stepFrom("phalanx", front, step);
  if (cells[contact] !== enemy) return [];
  const ours = lineFrom(cells, front, [-step[0], -step[1]], `${own}O`);
  const theirs = lineFrom(cells, contact, step, `${enemy}O`);
  const isLonger = ours.length > theirs.filter((point) => cells[point] === enemy).length;
  const isBlocked = stepFrom("phalanx", theirs[theirs.length - 1], step) in cells;
  return isLonger && !isBlocked ? [...ours, ...theirs] : [];
}

/**
 * List the legal actions in a Phalanx position.
 * @type {(position: Position) => Action[]}
 */
function phalanxActions(position) {
  const { cells, side, hasRogue } = position;
  const friends = findPieces(cells, `${HOPLITE[side]}O`);
  /** @type {(points: string[]) => string[]} */
  const freeBeside = (points) =>
    [...new Set(points.flatMap(neighbours))].filter((at) => !cells[at]);
  /** @type {(point: string) => string[]} */
  const friendsOf = (point) => neighbours(point).filter((other) => friends.includes(other));
  /** @type {Action[]} */
  const actions = [];
  /** @type {(kind: Action["kind"], origin: string, targets: string[]) => void} */
  const add = (kind, origin, targets) => {
    for (const target of targets) actions.push({ kind, origin, target, capture: false });
  };

  const grouped = friends.filter((point) => friendsOf(point).length);
  if (findPieces(cells, HOPLITE[side]).length < HOPLITES_PER_SIDE)
    add("reinforce", "", freeBeside(grouped));
  if (hasRogue && !findPieces(cells, "O").length) add("rogue", "", freeBeside(grouped));
  for (const piece of grouped) {
    const phalanx = new Set([piece]);
    for (const member of phalanx) for (const other of friendsOf(member)) phalanx.add(other);
    phalanx.delete(piece);
    add("move", piece, freeBeside([...phalanx]));
    const steps = STRAIGHT.filter((step) => pushedLine(position, piece, step).length);
    add(
      "push",
      piece,
      steps.map((step) => stepFrom("phalanx", piece, step)),
    );
  }
  return actions;
}

/**
 * Fill in a Phalanx action's new cells, slides and losses, and return any outcome.
 * @type {(played: PlayedAction) => Outcome | null}
 */
function playPhalanx({
  action: { kind, origin, target },
  before,
  after: { cells },
  slides,
  losses,
}) {
  const side = before.side;
  const own = HOPLITE[side];
  const enemy = HOPLITE[OTHER_SIDE[side]];
  if (kind === "push") {
    const from = coordinates(origin);
    const to = coordinates(target);
    /** @type {Step} */
    const step = [to[0] - from[0], to[1] - from[1]];
    for (const point of pushedLine(before, origin, step)) {
      const next = stepFrom("phalanx", point, step);
      if (next) slides.push([point, next]);
      else losses.push({ point, pieces: cells[point], pushedOff: step });
      delete cells[point];
    }
  } else if (origin) {
    slides.push([origin, target]);
    delete cells[origin];
  } else {
    cells[target] = kind === "rogue" ? "O" : own;
  }
  for (const [from, to] of slides) cells[to] = before.cells[from];

  // A hoplite with no friend beside it dies.
  for (const [letter, friends] of [
    [own, `${own}O`],
    [enemy, enemy],
  ]) {
    const company = findPieces(cells, friends);
    for (const point of findPieces(cells, letter)) {
      if (neighbours(point).some((other) => company.includes(other))) continue;
      losses.push({ point, pieces: letter, pushedOff: null });
      delete cells[point];
    }
  }

  /** @type {(point: string) => boolean} The Rogue scores only for whoever has just brought it. */
  const scores = (at) => cells[at] === own || (cells[at] === "O" && before.cells[at] !== "O");
  if (GOALS[side].some(scores)) return { winner: side, by: "goal" };
  if (GOALS[OTHER_SIDE[side]].some((at) => cells[at] === enemy))
    return { winner: OTHER_SIDE[side], by: "goal" };
  return findPieces(cells, enemy).length ? null : { winner: side, by: "elimination" };
}

// Egalicon

/**
 * List a side's legal actions in Egalicon.
 * @type {(cells: Cells, side: Side) => Action[]}
 */
function egaliconActions(cells, side) {
  /** @type {Action[]} */
  const actions = [];
  for (const [origin, tower] of Object.entries(cells)) {
    if (!EGALICON_PIECES[side].includes(tower[0])) continue;
    for (const target of ALL_DIRECTIONS.map((step) => stepFrom("egalicon", origin, step))) {
      const landing = cells[target] ?? "";
      const capture = landing !== "" && !EGALICON_PIECES[side].includes(landing[0]);
      if (!target || (capture && BEATS[tower.slice(-1)] !== landing.slice(-1))) continue;
      actions.push({ kind: "move", origin, target, capture });
      if (tower.length > 1) actions.push({ kind: "top", origin, target, capture });
    }
  }
  return actions;
}

/**
 * Fill in an Egalicon action's new cells, slides and losses, and return any outcome.
 * @type {(played: PlayedAction) => Outcome | null}
 */
function playEgalicon({ action, before: { side }, after: { cells }, slides, losses }) {
  const { kind, origin, target, capture } = action;
  const moving = kind === "top" ? cells[origin].slice(-1) : cells[origin];
  if (capture) losses.push({ point: target, pieces: cells[target], pushedOff: null });
  cells[target] = (capture ? "" : (cells[target] ?? "")) + moving;
  if (kind === "top") cells[origin] = cells[origin].slice(0, -1);
  else delete cells[origin];
  slides.push([origin, target]);

  const pieces = Object.values(cells).join("");
  if ([...EGALICON_PIECES[OTHER_SIDE[side]]].some((letter) => !pieces.includes(letter)))
    return { winner: side, by: "capture" };
  return egaliconActions(cells, OTHER_SIDE[side]).length ? null : { winner: side, by: "blocked" };
}
