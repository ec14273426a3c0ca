// Hands over a composed turn, as a reply to a mail or as a command. The page writes no file.

/**
 * Return the form control with this id.
 * @type {(id: string) => HTMLInputElement}
 */
const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * Return whether a frame is the present position of a game in play, or a trial from it.
 * @type {(game: Game, timeline: Timeline, frame: Frame) => boolean}
 */
const canMoveFrom = (game, timeline, frame) =>
  Boolean(game.reply ?? game.command) &&
  !game.outcome &&
  (frame.sideLine?.isTrial ? frame.sideLine.branch : frame) === timeline.end;

/**
 * Return whether the reader is on turn. On a page that is not from a mail, they always are.
 * @type {(game: Game, timeline: Timeline) => boolean}
 */
const isReadersTurn = (game, timeline) =>
  !game.reply || game.reply.side === timeline.end.position.side;

/**
 * Return the first turn of the reader's trial as it would be typed, or an empty string.
 * @type {(game: Game, timeline: Timeline, frame: Frame) => string}
 */
function composedTurn(game, timeline, frame) {
  if (!canMoveFrom(game, timeline, frame) || !isReadersTurn(game, timeline)) return "";
  const frames = listTrialFrames(frame);
  const end = frames.findIndex((tried) => tried.endsTurn);
  const turn = end < 0 ? frames : frames.slice(0, end + 1);
  const actions = turn.flatMap(({ played }) => (played ? [actionText(played.action)] : []));
  return actions.join(", ") || (turn.length ? "pass" : "");
}

/**
 * Return the buttons that hand over the composed turn.
 * @type {(game: Game, timeline: Timeline, frame: Frame) => HTMLElement[]}
 */
function makeSendButtons(game, timeline, frame) {
  if (!canMoveFrom(game, timeline, frame)) return [];
  const turn = composedTurn(game, timeline, frame);
  const open = () => openSendDialog(game, timeline, turn);
  if (!game.reply) return [button(turn ? "Copy turn" : "More", open, turn && "primary")];
  const more = button("More", open);
  if (!turn) return [more];
  // The dialog opens too, for whoever has no mail program to open.
  const reply = link(mailtoUrl(game.game, game.reply, turn), "button primary", "Reply");
  return [Object.assign(reply, { id: "reply", onclick: open }), more];
}

/**
 * Open the dialog that offers the turn, a draw or resigning.
 * @type {(game: Game, timeline: Timeline, turn: string) => void}
 */
function openSendDialog(game, timeline, turn) {
  const mayAccept = game.isOffered && isReadersTurn(game, timeline);
  const offered = { "act-turn": turn !== "", "act-accept": mayAccept, "act-resign": true };
  for (const [id, isOffered] of Object.entries(offered)) {
    /** @type {HTMLElement} */ (inputById(id).parentElement).hidden = !isOffered;
    inputById(id).checked = id === "act-turn" && isOffered;
  }
  inputById("offer").checked = false;
  byId("turn-text").textContent = turn;
  byId("no-turn").hidden = turn !== "" || !isReadersTurn(game, timeline);
  byId("acts").onchange = () => fillSendDialog(game, timeline, turn);
  fillSendDialog(game, timeline, turn);
  openDialog("sending");
}

/**
 * Show the reply or the command for the move that is chosen in the dialog.
 * @type {(game: Game, timeline: Timeline, turn: string) => void}
 */
function fillSendDialog({ game, reply, command = [] }, timeline, turn) {
  const [isTurn, isAccepted, isResigned] = ["turn", "accept", "resign"].map(
    (name) => inputById(`act-${name}`).checked,
  );
  const isOffer = isTurn && inputById("offer").checked;
  /** @type {HTMLElement} */ (inputById("offer").parentElement).hidden = !isTurn;
  let move = "";
  if (isTurn) move = isOffer ? `${turn}, offer draw` : turn;
  else if (isAccepted) move = "accept draw";
  else if (isResigned) move = "resign";
  const [moveCommand, drawCommand, resignCommand] = command;
  const parts = [];
  if (reply && move) {
    const send = link(mailtoUrl(game, reply, move), "button primary", "Reply");
    const recipient = reply.address || "your opponent";
    parts.push(send, makeCopyBox(`Or mail all of this to ${recipient}:`, replyText(reply, move)));
  } else if (isTurn) {
    const line = `${moveCommand} "${turn}"${isOffer ? " --offer-draw" : ""}`;
    parts.push(makeCopyBox("The turn:", turn), makeCopyBox("The command that plays it:", line));
  } else if (move) {
    const line = isAccepted ? drawCommand : `${resignCommand} --as ${timeline.end.position.side}`;
    parts.push(makeCopyBox("The command:", line));
  }
  byId("outputs").replaceChildren(...parts);
}

/**
 * Return a box of text with a Copy button.
 * @type {(label: string, text: string) => HTMLElement}
 */
function makeCopyBox(label, text) {
  const box = element("pre", "", text);
  const copy = button("Copy", async () => {
    getSelection()?.selectAllChildren(box);
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      copy.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
  });
  return element("div", "copyable", element("p", "", label), box, copy);
}
