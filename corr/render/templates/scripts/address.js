// Keeps the reader's place in the browser's history, so that reloading the page loses nothing.

/**
 * @typedef {{present: string, frame: string, trial: string[], goesOnAfter: number}} Place
 *   `present` tells the state of the game that was shown, and `frame` names a frame of its record.
 *   `trial` is the reader's own actions from there, with "" for the end of a turn.
 */

// WebKit throws once a page has changed its address 100 times in a short while.
const BURST_LIMIT = 50;
const BURST_MS = 30000;
const DELAY_MS = 1000;
/** @type {number[]} When the address was changed lately. */
let addressChanges = [];
let addressTimer = 0;

/**
 * Return the URL fragment that opens a frame. The present position of a game in play needs no
 * name, so its address stays right when the game goes on.
 * @type {(frame: Frame) => string}
 */
function frameAddress(frame) {
  if (!view?.anchor) return location.hash || "#";
  const { anchor, game, timeline } = view;
  if (frame === timeline.end && !game.outcome) return anchor;
  return `${anchor}${anchor.includes(".") ? "." : "-"}${frame.name}`;
}

/**
 * Return a text that changes whenever the game does.
 * @type {(game: Game) => string}
 */
const summariseGame = ({ line, result }) =>
  JSON.stringify([result, ...line.map((turn) => turn.actions)]);

/** Put the frame on show into the address bar and the history, soon if not at once. */
function savePlace() {
  const now = performance.now();
  addressChanges = addressChanges.filter((time) => now - time < BURST_MS);
  if (addressChanges.length < BURST_LIMIT) writePlace();
  else addressTimer ||= window.setTimeout(writePlace, DELAY_MS);
}

/** Change the address and the history's state now. */
function writePlace() {
  cancelSavingPlace();
  if (!view) return;
  const { game, frame } = view;
  const recorded = frame.sideLine?.isTrial ? frame.sideLine.branch : frame;
  const trial = listTrialFrames(frame);
  /** @type {Place} */
  const place = {
    present: summariseGame(game),
    frame: recorded.name,
    trial: trial.map(({ played }) => (played ? actionText(played.action) : "")),
    goesOnAfter: trial.findIndex((tried) => tried.goesOn),
  };
  addressChanges.push(performance.now());
  history.replaceState(place, "", frameAddress(recorded));
}

/** Forget a change of address that is still waiting. */
function cancelSavingPlace() {
  clearTimeout(addressTimer);
  addressTimer = 0;
}

/**
 * Return the frame at which the reader was before a reload, with their trial played again. If the
 * game has changed since, that is its present position. Return null on a first visit.
 * @type {(game: Game, timeline: Timeline) => Frame | null}
 */
function restorePlace(game, timeline) {
  /** @type {Place | null} */
  const place = history.state;
  if (!place) return null;
  let frame = timeline.byName.get(place.frame);
  if (!frame || place.present !== summariseGame(game)) return timeline.end;
  for (const [index, text] of place.trial.entries()) {
    /** @type {Action | undefined} */
    const action = legalActions(frame.position).find((legal) => actionText(legal) === text);
    frame = tryAction(frame, action ?? null);
    frame.goesOn = index === place.goesOnAfter;
  }
  return frame;
}
