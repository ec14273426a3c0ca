// Shows the frames that corr has worked out. Users' words only ever become textContent.
"use strict";

const byId = (id) => document.getElementById(id);
const games = [...document.querySelectorAll("script.game")].map((data) => JSON.parse(data.textContent));
const hasFront = games.length !== 1 || byId("crosstable") !== null;
const frontTitle = document.title;
let game = null;
let frame = null;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function link(href, className, ...children) {
  return Object.assign(element("a", className, ...children), { href });
}

function shape(tag, attributes) {
  const made = document.createElementNS(byId("board").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

const address = (shown) => `#g${games.indexOf(game) + 1}-${shown.name}`;
const said = (text) => (text ? [element("p", "said", text)] : []);

function turnList(line) {
  return line.flatMap((turn) => {
    const actions = turn.actions.map(([text, index]) => link(address(game.frames[index]), "action", text));
    const number = link(actions.at(-1).getAttribute("href"), "number", turn.label);
    number.title = turn.at;
    const row = element("p", `turn ${turn.side}`, number, ...actions.flatMap((a) => [" ", a]), ` ${turn.marks}`);
    const notes = turn.notes.flatMap((note) =>
      note.line ? [element("div", "variation", ...said(note.said), ...turnList(note.line))] : said(note.said),
    );
    return [row, ...notes];
  });
}

function openGame(chosen) {
  game = chosen;
  document.title = byId("title").textContent = game.title;
  byId("occasion").textContent = game.occasion;
  [byId("red-name").textContent, byId("blue-name").textContent] = game.players;
  byId("towers").hidden = game.frames[0].scene.board !== "egalicon";
  byId("turns").replaceChildren(
    ...said(game.preface), ...turnList(game.line), element("p", "state", game.state), ...said(game.closing),
  );
  window.scrollTo(0, 0);
}

function show(shown) {
  frame = shown;
  const { board, under, pieces, arrows, over } = frame.scene;
  const place = ([symbol, x, y]) => shape("use", { href: `#${symbol}`, x, y });
  byId("below").replaceChildren(...[[board, 0, 0], ...under, ...pieces].map(place));
  byId("arrows").replaceChildren(...arrows.map((d) => shape("path", { d })));
  byId("above").replaceChildren(...over.map(place));
  byId("caption").textContent = frame.caption;
  byId("losses").textContent = frame.losses.join("; ");
  byId("said").textContent = frame.said;
  [byId("red-stock").textContent, byId("blue-stock").textContent] = frame.stock;
  byId("first").disabled = byId("previous").disabled = !previous(frame);
  byId("next").disabled = byId("last").disabled = !next(frame);
  markCurrentAction();
}

function markCurrentAction() {
  const list = byId("turns");
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const current = list.querySelector(`a.action[href="${address(frame)}"]`);
  current?.setAttribute("aria-current", "true");
  // Not scrollIntoView, which on a phone would scroll the board away.
  list.scrollTop = current ? current.offsetTop - list.clientHeight / 2 : 0;
}

const previous = (from) => game.frames[from.previous];
const next = (from) => game.frames[from.next];
const endsTurn = (at) => !/a\d+$/.test(at.name);

function walk(step, isFarEnough) {
  let at = frame;
  while (step(at)) {
    at = step(at);
    if (isFarEnough(at)) break;
  }
  show(at);
  history.replaceState(null, "", address(at));
}

const moves = {
  first: () => walk(previous, () => false),
  previous: () => walk(previous, () => true),
  next: () => walk(next, () => true),
  last: () => walk(next, () => false),
};
const keys = {
  Home: moves.first,
  ArrowLeft: moves.previous,
  ArrowRight: moves.next,
  End: moves.last,
  ArrowUp: () => walk(previous, endsTurn),
  ArrowDown: () => walk(next, endsTurn),
};

function followAddress() {
  const [, number, name] = location.hash.match(/^#g(\d+)(?:-(\w+))?$/) ?? [];
  const chosen = games[number - 1] ?? (hasFront ? null : games[0]);
  byId("front").hidden = chosen !== null;
  byId("viewer").hidden = chosen === null;
  if (chosen === null) {
    game = null;
    document.title = frontTitle;
    return;
  }
  if (chosen !== game) openGame(chosen);
  show(game.frames.find((candidate) => candidate.name === name) ?? game.frames[0]);
}

for (const [id, move] of Object.entries(moves)) byId(id).addEventListener("click", move);
document.addEventListener("keydown", (event) => {
  if (game && event.key in keys && !(event.altKey || event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    keys[event.key]();
  }
});
window.addEventListener("hashchange", followAddress);

games.forEach(({ players, result, game: kind, occasion }, index) => {
  const about = element("span", "", [kind, occasion].filter(Boolean).join(", "));
  const entry = link(`#g${index + 1}`, "", element("b", "", players.join(" v ")), element("b", "", result), about);
  byId("games").append(element("li", "", entry));
});
byId("back").hidden = !hasFront;
followAddress();
