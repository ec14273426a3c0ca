// Draws a frame on the board, from the symbols of the SVG pictures.

const EXTENT = 600;
const MARGIN = 30;
// How far a piece that is pushed off the board is drawn from its point, in cells.
const OFF_THE_EDGE = 0.72;
const SLIDE_MS = 260;
let isFlipped = false;

/**
 * Return where a point is drawn, or where a piece lands that is pushed off it.
 * @type {(game: GameName, point: string, pushedOff?: Step | null) => Step}
 */
function pointCentre(game, point, pushedOff) {
  const cell = (EXTENT - 2 * MARGIN) / SIZE[game];
  const [files, ranks] = pushedOff ?? [0, 0];
  const file = coordinates(point)[0] + 0.5 + OFF_THE_EDGE * files;
  const rank = coordinates(point)[1] + 0.5 + OFF_THE_EDGE * ranks;
  const x = MARGIN + cell * file;
  const y = EXTENT - MARGIN - cell * rank;
  return isFlipped ? [EXTENT - x, EXTENT - y] : [x, y];
}

/**
 * Return an element that shows one of the symbols in symbols.svg.
 * @type {(name: string, place?: Step) => Element}
 */
const useSymbol = (name, [x, y] = [0, 0]) => svgElement("use", { href: `#${name}`, x, y });

/**
 * Draw a piece or a tower, as `tower` in symbols.svg does.
 * @type {(game: GameName, pieces: string, place: Step) => Element}
 */
function drawPieces(game, pieces, [x, y]) {
  // The pieces under the top one are shown as letters, in rows of up to six, from the bottom left.
  const rows =
    pieces
      .slice(0, -1)
      .toUpperCase()
      .match(/.{1,6}/g) ?? [];
  const side = EGALICON_PIECES.red.includes(pieces[0]) ? "red" : "blue";
  const lift = ["", "translate(0 -13) scale(.8)", "translate(0 -25) scale(.52)"][rows.length];
  const top = svgElement("g", { transform: lift }, useSymbol(`${game}-${pieces.slice(-1)}`));
  const strips = rows.map((row, n) => {
    const transform = `translate(0 ${30 - 25 * n}) scale(${Math.min(1, 4.6 / row.length)} 1)`;
    const width = 17 * row.length + 8;
    const rx = side === "red" ? 12 : 2;
    const strip = svgElement("rect", { x: -width / 2, y: -12, width, height: 24, rx });
    return svgElement(
      "g",
      { class: `strip ${side}`, transform },
      strip,
      svgElement("text", { y: 8.6 }, row),
    );
  });
  const piece = svgElement("g", { class: "piece", "data-pieces": pieces }, top, ...strips);
  return svgElement("g", { transform: `translate(${x} ${y})` }, piece);
}

/**
 * Draw the arrow for an action, as the SVG pictures of corr/render/web.py do.
 * @type {(game: GameName, action: Action) => Element}
 */
function drawArrow(game, { origin, target }) {
  const [x, y] = pointCentre(game, origin);
  const [endX, endY] = pointCentre(game, target);
  const [tail, short] = game === "phalanx" ? [19, 19] : [0, 40];
  const tip = Math.hypot(endX - x, endY - y) - short;
  const angle = (Math.atan2(endY - y, endX - x) * 180) / Math.PI;
  const d = `M${tail} 2.5H${tip - 15}V9L${tip} 0 ${tip - 15}-9V-2.5H${tail}Z`;
  return svgElement("path", {
    class: "arrow",
    d,
    transform: `translate(${x} ${y}) rotate(${angle})`,
  });
}

/**
 * Draw a position with some actions marked, and return its pieces by point.
 * @type {(position: Position, marked: PlayedAction[]) => Map<string, Element>}
 */
function drawBoard({ game, cells }, marked) {
  /** @type {(name: string, point: string) => Element} */
  const mark = (name, point) => useSymbol(`${game}-${name}`, pointCentre(game, point));
  /** @type {Map<string, string>} */
  const squares = new Map();
  for (const { action, slides } of marked) {
    for (const [from] of slides) squares.set(from, "left");
    for (const to of [action.target, ...slides.map((slide) => slide[1])])
      squares.set(to, "arrived");
  }
  const arrows = marked
    .filter((played) => played.action.origin)
    .map((played) => drawArrow(game, played.action));
  const pieces = new Map(
    Object.keys(cells).map((at) => [at, drawPieces(game, cells[at], pointCentre(game, at))]),
  );
  const crosses = marked
    .flatMap((played) => played.losses)
    .map(({ point, pushedOff }) =>
      cells[point] && !pushedOff
        ? mark("taken", point)
        : useSymbol("lost", pointCentre(game, point, pushedOff)),
    );
  byId("board").replaceChildren(
    svgElement("g", { transform: isFlipped ? "rotate(180 300 300)" : "" }, useSymbol(game)),
    useSymbol(`${game}-labels${isFlipped ? "-flipped" : ""}`),
    ...[...squares].map(([point, name]) => mark(name, point)),
    // An arrow must not hide a tower's letters.
    ...(game === "egalicon" ? [...arrows, ...pieces.values()] : [...pieces.values(), ...arrows]),
    ...crosses,
  );
  return pieces;
}

/**
 * Animate an action forwards or backwards, unless the reader prefers less motion.
 * @type {(played: PlayedAction, pieces: Map<string, Element>, isBackwards: boolean) => void}
 */
function animate({ action, before: { game }, slides, losses }, pieces, isBackwards) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  /** @type {(from: Step, to: Step) => string} */
  const offset = (from, to) => `translate(${from[0] - to[0]}px, ${from[1] - to[1]}px)`;
  /** @type {(point: string, keyframes: PropertyIndexedKeyframes) => void} */
  const move = (point, keyframes) => {
    pieces
      .get(point)
      ?.firstElementChild?.animate(keyframes, { duration: SLIDE_MS, easing: "ease" });
  };
  for (const [from, to] of isBackwards ? slides.map(([from, to]) => [to, from]) : slides)
    move(to, { transform: [offset(pointCentre(game, from), pointCentre(game, to)), "none"] });
  if (isBackwards) return;
  if (!action.origin) move(action.target, { transform: ["scale(0)", "none"] });
  for (const { point, pieces: lost, pushedOff } of losses) {
    const end = pointCentre(game, point, pushedOff);
    const from = slides.find((slide) => slide[1] === point && game === "phalanx" && !pushedOff);
    const ghost = drawPieces(game, lost, end);
    const keyframes = [
      { transform: offset(pointCentre(game, from?.[0] ?? point), end) },
      { transform: "none", opacity: 1, offset: 0.4 },
      { transform: "scale(.4)", opacity: 0 },
    ];
    byId("board").append(ghost);
    const dying = /** @type {Element} */ (ghost.firstElementChild).animate(
      keyframes,
      2.5 * SLIDE_MS,
    );
    dying.onfinish = () => ghost.remove();
  }
}
