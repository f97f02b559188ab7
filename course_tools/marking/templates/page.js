// The page. A view is a question or a list of notebooks, and its cards are the hand-ins that are marked as one.

const $ = (id) => document.getElementById(id);
const LOOK = "/look", ALL = "/all";
const number = (value) => String(Math.round(value * 1e6) / 1e6);
const signed = (value) => (value < 0 ? `−${number(-value)}` : `+${number(value)}`);
const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
const short = (cell) => state.cells[cell].heading.replace(/^(\w+ \d+)\b.*/, "$1").replaceAll("`", "");
const parse = (text) => (/^[-+−]?(\d+[.,]?\d*|[.,]\d+)$/.test(text) ? +text.replace(",", ".").replace("−", "-") : NaN);

let view, cards = [], at = 0, shown, cameFrom;
const fetched = new Map(), looked = new Set(), undone = [], done = [], last = {};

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
  Object.keys(state.cells).filter((cell) => {
    const mark = markOf(hand, cell), about = state.hands[hand];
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
    const alike = new Map(), blank = [];
    for (const hand of hands) {
      const mark = markOf(hand, name), key = JSON.stringify(mark, ordered) + mark.waits;
      if (isBlank(mark)) blank.push(hand);
      else alike.set(key, alike.get(key) ?? []).get(key).push(hand);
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
  const changes = hands.map((hand) => ({ cell, hand, answer: state.hands[hand].answers[cell], was: markOf(hand, cell), now }));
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
  const most = state.cells[view].most, items = [];
  for (const [id, item] of itemsOf(view)) if (item.points > 0 && sumOf(view, [...items, id]) <= most + 1e-9) items.push(id);
  give({ items, typed: sumOf(view, items) < most - 1e-9 ? most : null });
}

function travel(from, to, isBack) {
  const step = from.pop();
  if (!step) return tell(`There is nothing to ${isBack ? "undo" : "redo"}.`);
  to.push(step);
  if (step.review) return review(step.hand, step.review[+isBack]);
  saving.send(isBack ? step.changes.map((each) => ({ ...each, was: each.now, now: each.was })).reverse() : step.changes);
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
  const text = input.value.trim(), value = parse(text), most = state.cells[cell].most;
  const problem = input.isTyped && text && !(value >= 0 && value <= most) ? `Not saved: a mark is a number from 0 to ${number(most)}.` : "";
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
  $("typed").isTyped = $("comment").isTyped = $("typed").ariaInvalid = false;
  $("invalid").textContent = "";
  if (document.activeElement.closest("#panel, #work, body:not(:focus-within)")) $("reading").focus();
  paint();
  try {
    const parts = cards.length ? await get(cards[at]) : {};
    if (shown === key) display(parts);
  } catch (error) {
    if (shown === key) (shown = undefined), tell(`This answer cannot be shown. ${error.message}`, "bad");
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
    if (isSettled(leader(card), view)) setMark(card.hands.filter((hand) => !isSettled(hand, view)), view, current());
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

// ---- Showing

function tell(text, mood = "") {
  if (!text && $("notice").isKept) return;
  Object.assign($("notice"), { hidden: !text, className: `box ${mood}`, isKept: false }).replaceChildren(...withCode(text));
}

// It stays until it is dismissed, since the marker may be several answers further on.
function showRefusal(change, why) {
  const subject = change.item ? "A change to the rubric" : `Your entry for hand-in ${change.hand.slice(0, 6)}`;
  tell(`${subject} was not saved: ${why}. ${change.now?.comment ? `Your comment was “${change.now.comment}”. ` : ""}`, "bad");
  const dismiss = () => (($("notice").isKept = false), tell(""));
  const look = () => (dismiss(), open(views().includes(change.cell) ? change.cell : ALL, change.hand));
  Object.assign($("notice"), { isKept: true }).append(button(look, "Show it"), button(dismiss, "Dismiss"));
}

function showSaving() {
  const left = saving.outbox.length, failure = saving.failure;
  $("saved").textContent = left ? (failure ? "Not saved" : "Saving…") : pack ? "Kept in this browser" : "Saved";
  $("saved").className = left && failure ? "error" : "";
  $("trouble").hidden = !failure;
  const text = `${left ? `${count(left, "change")} not saved yet. ` : ""}${failure} Trying again…`;
  fill($("trouble"), text, () => withCode(text));
}

function showState() {
  document.title = `Marking ${state.name}`;
  if (!pack) $("assignment").value = state.name;
  const isLeft = (name) => progress(name)[0] < progress(name)[1];
  open(views().includes(view) ? view : (views().find(isLeft) ?? views()[0]), cards[at]?.hands[0]);
}

// The HTML was made inert by grading, and the page's policy lets no other script run.
function display(parts) {
  for (const id of ["work", "near", "earlier"]) $(id).innerHTML = parts[id] ?? "";
  $("context").hidden = !parts.near;
  $("more").hidden = !parts.earlier;
  const all = (selector) => $("reading").querySelectorAll(selector);
  if (question()) $("work").prepend(...all("#work > .output:has(img)"));
  all("#near > pre.cell").forEach((code) => code.replaceWith(make("details", {}, make("summary", {}, "Its code"), code.cloneNode(true))));
  all("a").forEach((link) => (link.target = "_blank"));
  all("img:not([alt]), img[alt='']").forEach((picture) => (picture.alt = "A picture"));
  all("th:empty").forEach((cell) => cell.replaceWith(make("td", { colSpan: cell.colSpan })));
  all(":is(.prose, .output) :is(h1, h2, h3, h4, h5, h6)").forEach((heading) => (heading.ariaLevel = 3));
  all(".entry").forEach(addEntry);
  $("reading").classList.remove("loading");
  $("reading").scrollTop = 0;
  if (!question() && cards.length) {
    paint();
    const hand = cards[at].hands[0], named = /`([^`]+)`/.exec(state.hands[hand].doubts.join())?.[1];
    entryOf(cameFrom?.view ?? waiting(hand)[0] ?? named)?.scrollIntoView({ block: "center" });
  }
}
const entryOf = (cell) => [...document.querySelectorAll(".entry")].find((entry) => entry.dataset.cell === cell);

function addEntry(entry) {
  const cell = entry.dataset.cell, { most, commented } = state.cells[cell], hands = cards[at].hands;
  if (most !== null) {
    const input = make("input", { inputMode: "decimal", ariaLabel: `Mark for ${cell}` });
    watchMark(input, () => [hands, cell]);
    entry.append(make("label", {}, input, ` of ${number(most)}`), make("small", { className: "soft" }));
  }
  if (commented) {
    entry.append(make("textarea", { rows: 1, maxLength: 10000, placeholder: "Comment", ariaLabel: `Comment on ${cell}` }));
    watchComment(entry.lastChild, () => [hands, cell]);
  }
}

function setValue(input, value) {
  if (input && !input.isTyped && !(input === document.activeElement && input.value.trim() === value)) input.value = value;
}

function paint() {
  const card = cards[at], asked = question();
  document.querySelector("main").className = asked && card ? "" : "whole";
  $("undo").disabled = !done.length;
  const tabs = views().map((name) => [name, ...progress(name)]);
  fill($("tabs"), [view, tabs], () =>
    tabs.map(([name, marked, total]) => {
      const isTwin = state.questions.filter((each) => name in state.cells && short(each.name) === short(name)).length > 1;
      const title = { [LOOK]: "Needs a look", [ALL]: "Notebooks" }[name] ?? (isTwin ? name : short(name));
      const figures = name === ALL ? "" : name === LOOK ? ` ${total - marked}` : ` ${marked}/${total}`;
      const tab = button(() => (open(name), $("reading").focus()), title, make("small", {}, figures));
      return Object.assign(tab, { ariaCurrent: name === view, style: total ? `--done: ${(100 * marked) / total}%` : "" });
    }),
  );
  const empty = view === LOOK ? "Nothing needs a look" : "There are no answers to mark";
  $("place").textContent = card ? `${asked ? "Answer" : "Notebook"} ${at + 1} of ${cards.length}` : empty;
  const names = card?.hands.map((hand) => state.hands[hand].name || `hand-in ${hand.slice(0, 6)}`) ?? [];
  const listed = names.slice(0, saving.withNames ? 12 : 3).join(", ") + (names.length > (saving.withNames ? 12 : 3) ? ", …" : "");
  const twins = names.length > 1 && make("span", { className: "tag good" }, `${names.length} identical, marked as one`);
  $("who").replaceChildren(twins || "", " ", listed, (!asked && card && state.hands[card.hands[0]].folder && ` · ${state.hands[card.hands[0]].folder}`) || "");
  if (!pack) Object.assign($("whole"), { hidden: !card || !(asked || cameFrom) }).firstChild.data = asked ? "Notebook " : "Back ";
  paintReasons(card);
  if (!card) $("totals").replaceChildren(), ($("totals").filledFor = "");
  else if (asked) paintQuestion(card, asked);
  else paintNotebook(card.hands[0]);
}

function paintQuestion(card, asked) {
  if ($("ask").shownFor !== asked.ask + asked.model) {
    $("heading").replaceChildren(...withCode(state.cells[view].heading));
    [$("ask").innerHTML, $("model").innerHTML, $("ask").shownFor] = [asked.ask, asked.model, asked.ask + asked.model];
  }
  const mark = current(), points = pointsOf(view, mark), items = itemsOf(view), ticked = mark.items ?? [];
  const extra = state.hands[leader(card)].extra[view];
  setValue($("typed"), points === null ? "" : number(points));
  setValue($("comment"), mark.comment);
  $("most").textContent = `of ${number(state.cells[view].most)}${extra ? `, ${signed(extra)} extra` : ""}`;
  const isCapped = mark.items && Math.abs(points - sumOf(view, ticked)) > 1e-9;
  $("how").textContent = mark.typed !== null ? "Typed" : isCapped ? "Kept within range" : "Or type it";
  fill($("items"), [view, items], () =>
    items.map(([id, item], i) => {
      const box = make("input", { type: "checkbox", onchange: () => (isReady() ? toggle(id) : paint()) });
      const text = make("span", {}, ...withCode(item.text));
      const label = make("label", {}, box, make("kbd", {}, i < 9 ? i + 1 : "·"), make("b", {}, signed(item.points)), text);
      const change = make("button", { className: "quiet", ariaLabel: `Edit item ${i + 1}`, onclick: () => edit(id) }, "Edit");
      return make("div", { className: item.points < 0 ? "item minus" : "item" }, label, change);
    }),
  );
  $("items").querySelectorAll("input").forEach((box, i) => (box.checked = ticked.includes(items[i][0])));
  const told = mark.items ? items.map(([id, item]) => (ticked.includes(id) ? item.feedback : item.missed)) : [];
  const isMute = items.every(([, item]) => !item.feedback && !item.missed);
  const nothing = isMute ? "Only the mark. Edit an item to give it feedback." : "Only the mark.";
  $("told").textContent = [...told.filter(Boolean).map((line) => `• ${line}`), mark.comment].join("\n").trim() || nothing;
  paintComments();
}

// Each paragraph of this question's comments can be used again, the commonest first.
function paintComments() {
  const paragraphs = (text) => text.split(/\n\s*\n/).map((each) => each.trim());
  const own = paragraphs($("comment").value), uses = new Map();
  const isTyping = $("comment").run && own.at(-1) !== $("comment").picked;
  const words = isTyping ? own.at(-1).toLowerCase().split(/\s+/) : [];
  for (const hand in state.hands) {
    const comment = markOf(hand, view).comment;
    if (comment) for (const each of paragraphs(comment)) uses.set(each, (uses.get(each) ?? 0) + 1);
  }
  const fits = (text) => text && !own.includes(text) && words.every((word) => text.toLowerCase().includes(word));
  const isOnlyHere = (text) => paragraphs(current().comment).includes(text) && uses.get(text) <= cards[at].hands.length;
  const offered = [...uses.keys()].filter((text) => fits(text) && !isOnlyHere(text)).sort((a, b) => uses.get(b) - uses.get(a));
  const pick = (text) => {
    const kept = paragraphs($("comment").value).slice(0, isTyping ? -1 : undefined);
    Object.assign($("comment"), { isTyped: false, picked: text });
    setMark(cards[at].hands, view, { comment: [...kept, text].filter(Boolean).join("\n\n") }, $("comment").run);
    $("reading").focus();
  };
  fill($("used"), [offered.slice(0, 5), isTyping], () =>
    offered.slice(0, 5).map((text) => make("button", { title: text, onclick: () => pick(text) }, text)),
  );
}

function paintNotebook(hand) {
  const about = state.hands[hand];
  const isOutdated = (cell) => markOf(hand, cell).waits && hasMark(markOf(hand, cell)) && about.outdated.includes(cell);
  const counted = (cell) => (isOutdated(cell) ? null : (pointsOf(cell, markOf(hand, cell)) ?? about.auto[cell] ?? null));
  for (const entry of isReady() ? document.querySelectorAll(".entry") : []) {
    const cell = entry.dataset.cell, mark = markOf(hand, cell), auto = about.auto[cell] ?? null;
    setValue(entry.querySelector("textarea"), mark.comment);
    if (state.cells[cell].most === null) continue;
    setValue(entry.querySelector("input"), hasMark(mark) ? number(pointsOf(cell, mark)) : "");
    entry.querySelector("input").placeholder = auto === null ? "–" : number(auto);
    entry.querySelector("small").textContent = state.cells[cell].test && auto !== null ? `The test gave ${number(auto)}` : "";
  }
  const rows = Object.keys(state.cells).filter((cell) => state.cells[cell].most !== null).map((cell) => [cell, counted(cell)]);
  fill($("totals"), [rows, hand], () => {
    const lines = rows.map(([cell, points]) => {
      const jump = () => entryOf(cell)?.querySelector("input").select();
      const link = make("button", { className: "quiet", onclick: jump }, ...withCode(state.cells[cell].heading));
      const score = `${points === null ? "–" : number(points)} of ${number(state.cells[cell].most)}`;
      return make("tr", {}, make("td", {}, link), make("td", { className: "right" }, score));
    });
    const sum = (of) => number(rows.reduce((total, row) => total + of(row), 0));
    const total = `${sum(([cell, points]) => points + (about.extra[cell] ?? 0))} of ${sum(([cell]) => state.cells[cell].most)}`;
    lines.push(make("tr", {}, make("td", {}, "In all, before any lateness"), make("td", { className: "right" }, make("b", {}, total))));
    return [make("table", {}, ...lines)];
  });
}

// Each reason for a look, with what ends it. The first action of all is the key K's.
function reasonsFor(hands) {
  const hand = hands[0], about = state.hands[hand], reasons = [];
  const cells = question() ? [view] : Object.keys(state.cells);
  const describe = (cell, mark) => `${hasMark(mark) ? number(pointsOf(cell, mark)) : "no mark"}${mark.comment && ` “${mark.comment}”`}`;
  for (const cell of cells) {
    const mark = markOf(hand, cell), { test } = state.cells[cell], auto = about.auto?.[cell] ?? null;
    const set = (fields) => () => setMark(hands, cell, { ...fields, waits: false });
    const keep = [hasMark(mark) ? `Keep ${number(pointsOf(cell, mark))}` : "Keep it", set({})];
    const drop = [test ? "Use the test's result" : "Clear the mark", set({ items: null, typed: null })];
    const offers = Object.entries(Object.assign({}, ...hands.map((each) => state.hands[each].offers[cell])));
    const result = test && auto !== null ? ` The test gives ${number(auto)}.` : "";
    if (offers.length) {
      const choices = offers.map(([file, offer]) => [`${file}: ${describe(cell, offer)}`, set(offer)]);
      reasons.push([`${short(cell)}: markers disagree.`, [[`As it is: ${describe(cell, mark)}`, set({})], ...choices]]);
    } else if (mark.waits && !hasMark(mark) && !about.extra[cell] && (question() || waiting(hand).includes(cell))) {
      const actions = [...(state.cells[cell].most === null ? [keep] : []), ["Delete the comment", set({ comment: "" })]];
      reasons.push([`${short(cell)}: the comment is about an earlier answer, and waits for the mark.`, actions]);
    } else if (mark.waits && about.outdated.includes(cell)) {
      const what = test ? "the answer or the test's result" : "the answer or its points";
      reasons.push([`${short(cell)}: ${what} changed after it was marked, so the mark does not count yet.${result}`, [keep, drop]]);
    } else if (isOverride(hand, cell)) {
      reasons.push([`${short(cell)}: a mark overrides the test.${result}`, mark.waits ? [keep, drop] : [drop], !mark.waits]);
    }
  }
  if (question() && isSettled(leader({ hands }), view) && isOpen({ hands })) {
    reasons.push(["More of these identical answers have come in.", [["Give them this mark too", () => setMark(hands, view, {})]]]);
  } else if (!question() && about.doubts.length) {
    const label = about.doubts.some((doubt) => doubt.includes("different hand-ins")) ? "Count this hand-in" : about.scored ? "Accept as it stands" : "Accept, with 0 for all that has no mark";
    const isUnknown = about.doubts.some((doubt) => doubt.includes("--as STUDENT"));
    const text = about.doubts.map((doubt) => doubt.replace(/: (say who with )?`course accept[^`]*`[^.]*/, "")).join(" ");
    const who = isUnknown && !saving.withNames ? [["Show names, to say who", KEYS.n]] : [];
    reasons.push([text, [...who, [label, () => accept(hand)]]]);
  } else if (!question() && about.accepted) {
    reasons.push(["Accepted as it stands.", [["Open the review again", () => accept(hand, "reopen")]], true]);
  }
  return reasons;
}

function paintReasons(card) {
  const reasons = card ? reasonsFor(card.hands) : [], first = reasons.find((reason) => !reason[2])?.[1][0];
  const mayLink = card && !question() && saving.withNames;
  fill($("reasons"), [view, card?.hands, reasons, mayLink], () => [
    ...reasons.map(([text, actions, isEnded]) => {
      const buttons = actions.map((action) => button(action[1], action[0], action === first && " ", action === first && make("kbd", {}, "K")));
      return make("div", { className: `box ${isEnded ? "good" : "wait"}` }, make("p", {}, ...withCode(text)), ...buttons);
    }),
    mayLink && owners(card.hands[0]),
  ]);
}

function owners(hand) {
  const options = state.people.map(([value, name]) => make("option", { value }, name ? `${name} (${value})` : value));
  const select = make("select", { ariaLabel: "Whose work this is" }, make("option", { value: "" }, "This is the work of…"), ...options);
  return make("div", { className: "box" }, select, button(() => select.value && review(hand, "link", select.value), "File it so"));
}

// ---- Dialogs

function edit(id) {
  const cell = view, form = $("editor").firstElementChild, fields = form.elements, was = state.items[cell][id] ?? null;
  for (const name of ["text", "points", "feedback", "missed"]) fields[name].value = was?.[name] ?? "";
  const users = Object.keys(state.hands).filter((hand) => markOf(hand, cell).items?.includes(id)).length;
  $("editor-use").textContent = `${was ? `Given to ${count(users, "answer")} so far. ` : ""}Marks and feedback follow every change.`;
  form.querySelector("[value=delete]").hidden = !was;
  (fields.points.oninput = () => {
    const most = state.cells[cell].most, isValid = Math.abs(parse(fields.points.value.trim())) <= most;
    fields.points.setCustomValidity(isValid ? "" : `Write a number from −${most} to ${most}, such as 0.5.`);
  })();
  form.onsubmit = ({ submitter }) => {
    const [text, feedback, missed] = ["text", "feedback", "missed"].map((name) => fields[name].value.trim());
    const item = { points: parse(fields.points.value.trim()), text, feedback, missed, place: was?.place ?? Date.now() };
    const now = { save: item, cancel: was, delete: null }[submitter.value];
    if (!same(was, now)) act([{ cell, item: id, was, now }]);
  };
  $("editor").showModal();
}

function list() {
  const rows = cards.map((card, i) => {
    const mark = question() && markOf(leader(card), view), hand = card.hands[0];
    const ticks = mark ? itemsOf(view).flatMap(([id], n) => (mark.items?.includes(id) ? [`item ${n + 1}`] : [])) : [];
    const status = !mark ? (isOpen(card) ? "needs a look" : "") : isOpen(card) ? "unmarked" : count(+number(pointsOf(view, mark)), "point");
    const names = card.hands.map((each) => state.hands[each].name).filter(Boolean).join(", ") || (mark ? "" : `hand-in ${hand.slice(0, 6)}`);
    const facts = [card.hands.length > 1 && `${card.hands.length} identical`, names, ticks.join(", "), mark?.comment, card.text];
    return button(() => ($("list").close(), go(i)), make("b", {}, `${i + 1}. ${status}`), " ", facts.filter(Boolean).join(" · "));
  });
  $("filter").value = "";
  ($("filter").oninput = () =>
    $("rows").replaceChildren(...rows.filter((row) => row.textContent.toLowerCase().includes($("filter").value.toLowerCase()))))();
  $("list").showModal();
}

// ---- Keys

// Nothing is marked unseen.
const isReady = () => cards.length > 0 && !$("reading").classList.contains("loading");
const marking = (action) => () => question() && isReady() && action();
const turn = (by) => open(views().at((views().indexOf(view) + by) % views().length));
const KEYS = {
  Enter: goOn,
  ArrowLeft: () => (tell(""), go(at - 1)),
  ArrowRight: () => (tell(""), go(at + 1)),
  a: marking(() => (giveAll(), goOn())),
  0: marking(() => (give({ items: [], typed: null }), goOn())),
  s: marking(() => (last[view] ? (give(last[view]), goOn()) : tell("Mark one answer first."))),
  x: marking(() => give({ items: null, typed: null })),
  m: marking(() => $("typed").select()),
  c: marking(() => $("comment").focus()),
  "+": marking(() => edit(drawId())),
  k: () => isReady() && reasonsFor(cards[at].hands).find((reason) => !reason[2])?.[1][0][1](),
  z: () => travel(done, undone, true),
  y: () => travel(undone, done, false),
  q: () => (tell(""), turn(1)),
  Q: () => (tell(""), turn(-1)),
  l: list,
  "?": () => $("help").showModal(),
  h: () => pack && tell(`Saved as ${browser.handBack()}, among your downloads. Send that file to the instructor.`, "good"),
  n() {
    if (pack) return;
    $("names").ariaPressed = saving.withNames = !saving.withNames;
    saving.refresh();
  },
  w() {
    if (pack || !cards.length) return;
    const back = cameFrom;
    cameFrom = question() && { view, hand: cards[at].hands[0] };
    if (cameFrom) open(ALL, cameFrom.hand);
    else if (back) open(back.view, back.hand);
  },
};

function watchMark(input, subject) {
  input.oninput = () => (input.isTyped = true);
  input.onblur = () => type(input, ...subject());
  input.onkeydown = ({ key }) => {
    if (key === "Escape") (input.isTyped = false), paint();
    if (!["Enter", "Escape"].includes(key) || !type(input, ...subject())) return;
    $("reading").focus();
    if (key === "Enter" && question()) goOn();
  };
}

function watchComment(box, subject) {
  const save = () => {
    if (!box.isTyped) return;
    box.isTyped = false;
    setMark(...subject(), { comment: box.value.trim() }, box.run);
  };
  box.onfocus = () => Object.assign(box, { run: drawId(), picked: box.value.split(/\n\s*\n/).at(-1).trim() });
  box.onblur = save;
  box.oninput = () => {
    box.isTyped = true;
    clearTimeout(box.timer);
    box.timer = setTimeout(save, 300);
    if (question()) paintComments();
  };
  box.onkeydown = (event) => {
    const isAtEnd = question() && !box.value.slice(box.selectionEnd).includes("\n");
    if (event.key === "ArrowDown" && isAtEnd && $("used").firstChild) event.preventDefault(), $("used").firstChild.focus();
    if (event.isComposing || !(event.key === "Escape" || (event.key === "Enter" && !event.shiftKey))) return;
    event.preventDefault();
    $("reading").focus();
  };
}

watchMark($("typed"), () => [cards[at].hands, view]);
watchComment($("comment"), () => [cards[at].hands, view]);

addEventListener("keydown", (event) => {
  const { key, code, target } = event, rows = target.closest("#used, #rows");
  if ((rows || target === $("filter")) && ["ArrowDown", "ArrowUp"].includes(key)) {
    const start = rows === $("used") ? $("comment") : $("filter");
    event.preventDefault();
    return (key === "ArrowUp" ? (target.previousSibling ?? start) : rows ? target.nextSibling : $("rows").firstChild)?.focus?.();
  }
  if (target === $("filter") && key === "Enter") return event.preventDefault(), $("rows").firstChild?.click();
  if (!state || target.closest("dialog, textarea, select, input:not([type=checkbox])")) return;
  // AltGr, which some keyboards need for + and ?, comes as Ctrl and Alt together.
  const isChord = event.metaKey || event.ctrlKey !== event.altKey;
  if ((isChord && (event.altKey || key.toLowerCase() !== "z")) || (key === "Enter" && target.closest("button, summary, a"))) return;
  const digit = /^\d$/.test(key) ? key : (!event.shiftKey && /^Digit(\d)$/.exec(code)?.[1]);
  const name = isChord ? (event.shiftKey ? "y" : "z") : key.length > 1 ? key : key.toLowerCase();
  const item = (n, action) => marking(() => itemsOf(view)[n - 1] && action(itemsOf(view)[n - 1][0]));
  const action =
    (name === "q" && event.shiftKey ? KEYS.Q : KEYS[name]) ??
    (digit ? (KEYS[digit] ?? item(digit, toggle)) : /^Digit[1-9]$/.test(code) && item(code[5], edit));
  if (!action || (event.repeat && !key.startsWith("Arrow"))) return;
  event.preventDefault();
  action();
});

addEventListener("click", (event) => {
  const pressed = event.target.closest("button");
  if (state && pressed?.dataset.key) KEYS[pressed.dataset.key]();
  // After a click, Enter goes on and does not press the button again.
  const isLost = document.activeElement === document.body;
  if (pressed && (isLost || (event.detail && document.activeElement === pressed))) $("reading").focus();
});
for (const dialog of document.querySelectorAll("dialog")) dialog.onclose = () => $("reading").focus();
$("assignment")?.addEventListener("change", ({ target }) => (query.set("assignment", target.value), (location.search = query)));

$("reading").focus();
saving.work();
