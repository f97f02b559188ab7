// Giving marks, and moving among the answers.
// A view is a question or a list of notebooks, and its cards are the hand-ins that are marked as one.

const $ = (id) => document.getElementById(id);
const LOOK = "/look",
  ALL = "/all";
const number = (value) => String(Math.round(value * 1e6) / 1e6);
const signed = (value) => (value < 0 ? `−${number(-value)}` : `+${number(value)}`);
const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const short = (cell) => state.cells[cell].heading.replace(/^(\w+ \d+)\b.*/, "$1").replaceAll("`", "");
const parse = (text) => (/^[-+−]?(\d+[.,]?\d*|[.,]\d+)$/.test(text) ? +text.replace(",", ".").replace("−", "-") : NaN);

let view,
  cards = [],
  at = 0,
  shown,
  cameFrom;
const fetched = new Map(),
  looked = new Set(),
  undone = [],
  done = [],
  last = {};

// Strings among the children are always text.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child || child === 0));
  return element;
}
const withCode = (text) => text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? make("code", {}, piece) : piece));
const button = (onclick, ...children) => make("button", { onclick }, ...children);

// Without replacing what has not changed, which would drop the keyboard's focus.
function fill(parent, key, children) {
  if (parent.filledFor !== (key = JSON.stringify(key))) parent.replaceChildren(...children().filter(Boolean));
  parent.filledFor = key;
}

// ---- Marks

const question = () => state.questions.find((each) => each.name === view);
const itemsOf = (cell) => Object.entries(state.items[cell] ?? {}).sort((a, b) => a[1].place - b[1].place);
const hasMark = (mark) => mark.typed !== null || mark.items !== null;
const sumOf = (cell, ids) => itemsOf(cell).reduce((sum, [id, item]) => sum + item.points * ids.includes(id), 0);
const pointsOf = (cell, mark) =>
  mark.typed ?? (mark.items && Math.min(Math.max(sumOf(cell, mark.items), 0), state.cells[cell].most));
const isSettled = (hand, cell) => hasMark(markOf(hand, cell)) && !markOf(hand, cell).waits;
const isBlank = (mark) => !hasMark(mark) && !mark.comment;
const leader = (card) => card.hands.find((hand) => !isBlank(markOf(hand, view))) ?? card.hands[0];
const current = () => markOf(leader(cards[at]), view);
const isOverride = (hand, cell) => state.cells[cell].test && hasMark(markOf(hand, cell));
const waiting = (hand) =>
  Object.keys({ ...state.hands[hand].marks, ...state.hands[hand].offers }).filter((cell) => {
    const mark = markOf(hand, cell),
      about = state.hands[hand];
    const isMoot = !hasMark(mark) && !about.extra[cell] && about.auto?.[cell] === 0;
    return (mark.waits && !isMoot) || about.offers[cell];
  });
const needsLook = (hand) => state.hands[hand].doubts.length > 0 || waiting(hand).length > 0;
const isOpen = (card) => (question() ? !card.hands.every((hand) => isSettled(hand, view)) : needsLook(card.hands[0]));

function cardsOf(name) {
  const asked = state.questions.find((each) => each.name === name);
  if (!asked) {
    const wasLookedAt = (hand) =>
      state.hands[hand].accepted || Object.keys(state.hands[hand].marks).some((cell) => isOverride(hand, cell));
    const hands = Object.keys(state.hands);
    for (const hand of hands) if (needsLook(hand) || wasLookedAt(hand)) looked.add(hand);
    return hands.filter((hand) => name === ALL || looked.has(hand)).map((hand) => ({ text: "", hands: [hand] }));
  }
  // Identical answers that already have different marks stay apart. Those without one join the commonest.
  return asked.groups.flatMap(([text, hands]) => {
    const alike = new Map(),
      blank = [];
    for (const hand of hands) {
      const mark = markOf(hand, name),
        key = JSON.stringify(mark, ordered) + mark.waits;
      if (isBlank(mark)) blank.push(hand);
      else
        alike
          .set(key, alike.get(key) ?? [])
          .get(key)
          .push(hand);
    }
    const parts = [...alike.values()].sort((a, b) => b.length - a.length);
    const joined = parts.find((part) => !markOf(part[0], name).waits);
    if (joined) joined.push(...blank);
    else if (blank.length) parts.push(blank);
    return parts.map((part) => ({ text, hands: part }));
  });
}

// One step of undo. Steps with the same `run`, such as the saves while one comment is typed, are one.
function act(changes, run) {
  if (!changes.length) return;
  if (run && done.at(-1)?.run === run) done.at(-1).changes.push(...changes);
  else done.push({ changes, run, view, hand: cards[at]?.hands[0] });
  undone.length = 0;
  tell("");
  saving.send(changes);
  paint();
}

function setMark(hands, cell, fields, run) {
  const now = { ...markOf(hands.find((hand) => !isBlank(markOf(hand, cell))) ?? hands[0], cell), ...fields };
  const changes = hands.map((hand) => ({
    cell,
    hand,
    answer: state.hands[hand].answers[cell],
    was: markOf(hand, cell),
    now,
  }));
  // A comment that waits with no mark ends its wait by being edited.
  if ("comment" in fields && !("waits" in fields) && !hasMark(now)) now.waits = false;
  const isNews = ({ hand, was }) => !same(was, now) || was.waits !== now.waits || state.hands[hand].offers[cell];
  act(changes.filter(isNews), run);
}
const give = (fields) => setMark(cards[at].hands, view, { ...fields, waits: false });

function toggle(id) {
  const ticked = current().items ?? [];
  const items = ticked.includes(id) ? ticked.filter((each) => each !== id) : [...ticked, id];
  give({ items: items.length ? items : null, typed: null });
}

function giveAll() {
  const most = state.cells[view].most,
    items = [];
  for (const [id, item] of itemsOf(view))
    if (item.points > 0 && sumOf(view, [...items, id]) <= most + 1e-9) items.push(id);
  give({ items, typed: sumOf(view, items) < most - 1e-9 ? most : null });
}

function travel(from, to, isBack) {
  const step = from.pop();
  if (!step) return tell(`There is nothing to ${isBack ? "undo" : "redo"}.`);
  to.push(step);
  if (step.review) return review(step.hand, step.review[+isBack]);
  saving.send(
    isBack ? step.changes.map((each) => ({ ...each, was: each.now, now: each.was })).reverse() : step.changes,
  );
  open(step.view, step.hand);
  tell(isBack ? "Undone." : "Done again.");
}

async function review(hand, action, person) {
  try {
    await server.ask("review", { hand, stamp: state.hands[hand].stamp, action, person });
  } catch (error) {
    done.at(-1)?.review && done.pop();
    tell(`Not done. ${error.message}`, "bad");
  }
  await saving.refresh();
}

function accept(hand, action = "accept") {
  done.push({ hand, review: action === "accept" ? ["accept", "reopen"] : ["reopen", "accept"] });
  review(hand, action);
}

// Returns whether the text in a box for a mark was valid.
function type(input, hands, cell) {
  const text = input.value.trim(),
    value = parse(text),
    most = state.cells[cell].most;
  const problem =
    input.isTyped && text && !(value >= 0 && value <= most)
      ? `Not saved: a mark is a number from 0 to ${number(most)}.`
      : "";
  input.ariaInvalid = Boolean(problem);
  if (input === $("typed")) $("invalid").textContent = problem;
  else if (problem) tell(problem, "bad");
  if (input.isTyped && !problem) {
    input.isTyped = false;
    setMark(hands, cell, { typed: text ? value : null, waits: false });
  }
  return !problem;
}

// ---- Moving

function open(name, hand) {
  if (name !== ALL) cameFrom = undefined;
  view = name;
  cards = cardsOf(view);
  const found = cards.findIndex((card) => card.hands.includes(hand));
  go(found >= 0 ? found : Math.max(cards.findIndex(isOpen), 0));
}

async function go(to) {
  at = Math.max(Math.min(to, cards.length - 1), 0);
  const keyOf = (card) => [card.hands[0], question()?.name ?? "", state.hands[card.hands[0]].stamp];
  const get = (card) => {
    const key = keyOf(card).join("/");
    if (!fetched.has(key)) fetched.set(key, store.answer(...keyOf(card)));
    fetched.get(key).catch(() => fetched.delete(key));
    if (fetched.size > 60) fetched.delete(fetched.keys().next().value);
    return fetched.get(key);
  };
  const key = cards.length ? keyOf(cards[at]).join("/") : view;
  if (key === shown) return paint();
  shown = key;
  $("reading").classList.add("loading");
  $("typed").isTyped = $("comment").isTyped = $("typed").ariaInvalid = $("comment").run = false;
  $("invalid").textContent = "";
  if (document.activeElement.closest("#panel, #work, body:not(:focus-within)")) $("reading").focus();
  paint();
  try {
    const parts = cards.length ? await get(cards[at]) : {};
    if (shown === key) display(parts);
  } catch (error) {
    if (shown === key) ((shown = undefined), tell(`This answer cannot be shown. ${error.message}`, "bad"));
    return;
  }
  const ahead = cards.slice(at + 1);
  new Set([...ahead.filter(isOpen).slice(0, 3), ...ahead.slice(0, 1)]).forEach(get);
}

function goOn() {
  const card = cards[at];
  if (view === ALL) return go(at + 1);
  if (question() && card) {
    // Identical answers that came later get the mark now.
    if (isSettled(leader(card), view))
      setMark(
        card.hands.filter((hand) => !isSettled(hand, view)),
        view,
        current(),
      );
    if (isSettled(leader(card), view)) last[view] = current();
  }
  const next = [...cards.keys()].map((i) => (at + 1 + i) % cards.length).find((i) => isOpen(cards[i]));
  tell(next === at ? "This is the last one that is open." : "");
  if (next !== undefined) return go(next);
  const ending = pack ? "Press H to hand back your marks." : "Stop `course mark` with Ctrl+C to write the grades.";
  const isAllDone = views().every((name) => progress(name)[0] === progress(name)[1]);
  tell(isAllDone ? `All is marked. ${ending}` : "All done here. Press Q for the next question.", "good");
}

const views = () => [...state.questions.map((each) => each.name), ...(pack ? [] : [LOOK, ALL])];

function progress(name) {
  if (name === ALL) return [0, 0];
  const groups = state.questions.find((each) => each.name === name)?.groups;
  const hands = groups ? groups.flatMap((group) => group[1]) : cardsOf(LOOK).map((card) => card.hands[0]);
  return [hands.filter((hand) => (groups ? isSettled(hand, name) : !needsLook(hand))).length, hands.length];
}
