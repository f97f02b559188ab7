// Drawing the state. Only `display` and `paintQuestion` insert HTML.

function tell(text, mood = "") {
  if (!text && $("notice").isKept) return;
  Object.assign($("notice"), { hidden: !text, className: `box ${mood}`, isKept: false }).replaceChildren(
    ...withCode(text),
  );
}

// It stays until it is dismissed, since the marker may be several answers further on.
function showRefusal(change, why) {
  const subject = change.item ? "A change to the rubric" : `Your entry for hand-in ${change.hand.slice(0, 6)}`;
  tell(
    `${subject} was not saved: ${why}. ${change.now?.comment ? `Your comment was “${change.now.comment}”. ` : ""}`,
    "bad",
  );
  const dismiss = () => (($("notice").isKept = false), tell(""));
  const look = () => (dismiss(), open(views().includes(change.cell) ? change.cell : ALL, change.hand));
  Object.assign($("notice"), { isKept: true }).append(button(look, "Show it"), button(dismiss, "Dismiss"));
}

function showSaving() {
  const left = saving.outbox.length,
    failure = saving.failure;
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
  open(
    views().includes(view)
      ? view
      : (views().find(isLeft) ?? views().find((name) => cardsOf(name).length) ?? views()[0]),
    cards[at]?.hands[0],
  );
}

// The HTML was made inert by grading, and the page's policy lets no other script run.
function display(parts) {
  for (const id of ["work", "truth", "near", "earlier"]) $(id).innerHTML = parts[id] ?? "";
  $("truth").hidden = !parts.truth;
  $("context").hidden = !parts.near;
  $("more").hidden = !parts.earlier;
  const all = (selector) => $("reading").querySelectorAll(selector);
  if (question()) $("work").prepend(...all("#work > .output:has(img)"));
  all("#near > pre.cell").forEach((code) =>
    code.replaceWith(make("details", {}, make("summary", {}, "Its code"), code.cloneNode(true))),
  );
  all("a").forEach((link) => (link.target = "_blank"));
  all("img:not([alt]), img[alt='']").forEach((picture) => (picture.alt = "A picture"));
  all("th:empty").forEach((cell) => cell.replaceWith(make("td", { colSpan: cell.colSpan })));
  all(":is(.prose, .output) :is(h1, h2, h3, h4, h5, h6)").forEach((heading) => (heading.ariaLevel = 3));
  all(".entry").forEach(addEntry);
  $("reading").classList.remove("loading");
  $("reading").scrollTop = 0;
  if (!question() && cards.length) {
    paint();
    const hand = cards[at].hands[0],
      named = /`([^`]+)`/.exec(state.hands[hand].doubts.join())?.[1];
    entryOf(cameFrom?.view ?? waiting(hand)[0] ?? named)?.scrollIntoView({ block: "center" });
  }
}
const entryOf = (cell) => [...document.querySelectorAll(".entry")].find((entry) => entry.dataset.cell === cell);

function addEntry(entry) {
  const cell = entry.dataset.cell,
    { most, commented } = state.cells[cell],
    hands = cards[at].hands;
  if (most !== null) {
    const input = make("input", { inputMode: "decimal", ariaLabel: `Mark for ${cell}` });
    watchMark(input, () => [hands, cell]);
    entry.append(make("label", {}, input, ` of ${number(most)}`), make("small", { className: "soft" }));
  }
  if (commented) {
    entry.append(
      make("textarea", { rows: 1, maxLength: 10000, placeholder: "Comment", ariaLabel: `Comment on ${cell}` }),
    );
    watchComment(entry.lastChild, () => [hands, cell]);
  }
}

function setValue(input, value) {
  if (input && !input.isTyped && !(input === document.activeElement && input.value.trim() === value))
    input.value = value;
}

function paint() {
  const card = cards[at],
    asked = question();
  document.querySelector("main").className = asked && card ? "" : "whole";
  $("undo").disabled = !done.length;
  const tabs = views().map((name) => [name, ...progress(name)]);
  fill($("tabs"), [view, tabs], () =>
    tabs.map(([name, marked, total]) => {
      const isTwin =
        state.questions.filter((each) => name in state.cells && short(each.name) === short(name)).length > 1;
      const title = { [LOOK]: "Needs a look", [ALL]: "Notebooks" }[name] ?? (isTwin ? name : short(name));
      const figures = name === ALL ? "" : name === LOOK ? ` ${total - marked}` : ` ${marked}/${total}`;
      const tab = button(() => (open(name), $("reading").focus()), title, make("small", {}, figures));
      return Object.assign(tab, {
        ariaCurrent: name === view,
        style: total ? `--done: ${(100 * marked) / total}%` : "",
      });
    }),
  );
  const empty = view === LOOK ? "Nothing needs a look" : "There are no answers to mark";
  $("place").textContent = card ? `${asked ? "Answer" : "Notebook"} ${at + 1} of ${cards.length}` : empty;
  const names = card?.hands.map((hand) => state.hands[hand].name || `hand-in ${hand.slice(0, 6)}`) ?? [];
  const listed =
    names.slice(0, saving.withNames ? 12 : 3).join(", ") + (names.length > (saving.withNames ? 12 : 3) ? ", …" : "");
  const twins = names.length > 1 && make("span", { className: "tag good" }, `${names.length} identical, marked as one`);
  $("who").replaceChildren(
    twins || "",
    " ",
    listed,
    (!asked && card && state.hands[card.hands[0]].folder && ` · ${state.hands[card.hands[0]].folder}`) || "",
  );
  if (!pack)
    Object.assign($("whole"), { hidden: !card || !(asked || cameFrom) }).firstChild.data = asked
      ? "Notebook "
      : "Back ";
  paintReasons(card);
  if (!card) ($("totals").replaceChildren(), ($("totals").filledFor = ""));
  else if (asked) paintQuestion(card, asked);
  else paintNotebook(card.hands[0]);
}

function paintQuestion(card, asked) {
  if ($("ask").shownFor !== asked.ask + asked.model) {
    $("heading").replaceChildren(...withCode(state.cells[view].heading));
    [$("ask").innerHTML, $("model").innerHTML, $("ask").shownFor] = [asked.ask, asked.model, asked.ask + asked.model];
  }
  const mark = current(),
    points = pointsOf(view, mark),
    items = itemsOf(view),
    ticked = mark.items ?? [];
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
      const label = make(
        "label",
        {},
        box,
        make("kbd", {}, i < 9 ? i + 1 : "·"),
        make("b", {}, signed(item.points)),
        text,
      );
      const change = make(
        "button",
        { className: "quiet", ariaLabel: `Edit item ${i + 1}`, onclick: () => edit(id) },
        "Edit",
      );
      return make("div", { className: item.points < 0 ? "item minus" : "item" }, label, change);
    }),
  );
  $("items")
    .querySelectorAll("input")
    .forEach((box, i) => (box.checked = ticked.includes(items[i][0])));
  const told = mark.items ? items.map(([id, item]) => (ticked.includes(id) ? item.feedback : item.missed)) : [];
  const isMute = items.every(([, item]) => !item.feedback && !item.missed);
  const nothing = isMute ? "Only the mark. Edit an item to give it feedback." : "Only the mark.";
  $("told").textContent =
    [...told.filter(Boolean).map((line) => `• ${line}`), mark.comment].join("\n").trim() || nothing;
  paintComments();
}

// Each paragraph of this question's comments can be used again, the commonest first.
function paintComments() {
  const paragraphs = (text) => text.split(/\n\s*\n/).map((each) => each.trim());
  const own = paragraphs($("comment").value),
    uses = new Map();
  const isTyping = $("comment").run && own.at(-1) !== $("comment").picked;
  const words = isTyping ? own.at(-1).toLowerCase().split(/\s+/) : [];
  for (const hand in state.hands) {
    const comment = markOf(hand, view).comment;
    if (comment) for (const each of paragraphs(comment)) uses.set(each, (uses.get(each) ?? 0) + 1);
  }
  const fits = (text) => text && !own.includes(text) && words.every((word) => text.toLowerCase().includes(word));
  const isOnlyHere = (text) => paragraphs(current().comment).includes(text) && uses.get(text) <= cards[at].hands.length;
  const offered = [...uses.keys()]
    .filter((text) => fits(text) && !isOnlyHere(text))
    .sort((a, b) => uses.get(b) - uses.get(a));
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
  const counted = (cell) =>
    isOutdated(cell) ? null : (pointsOf(cell, markOf(hand, cell)) ?? about.auto[cell] ?? null);
  for (const entry of isReady() ? document.querySelectorAll(".entry") : []) {
    const cell = entry.dataset.cell,
      mark = markOf(hand, cell),
      auto = about.auto[cell] ?? null;
    setValue(entry.querySelector("textarea"), mark.comment);
    if (state.cells[cell].most === null) continue;
    setValue(entry.querySelector("input"), hasMark(mark) ? number(pointsOf(cell, mark)) : "");
    entry.querySelector("input").placeholder = auto === null ? "–" : number(auto);
    entry.querySelector("small").textContent =
      state.cells[cell].test && auto !== null ? `The test gave ${number(auto)}` : "";
  }
  const rows = Object.keys(state.cells)
    .filter((cell) => state.cells[cell].most !== null)
    .map((cell) => [cell, counted(cell)]);
  fill($("totals"), [rows, hand], () => {
    const lines = rows.map(([cell, points]) => {
      const jump = () => entryOf(cell)?.querySelector("input").select();
      const link = make("button", { className: "quiet", onclick: jump }, ...withCode(state.cells[cell].heading));
      const score = `${points === null ? "–" : number(points)} of ${number(state.cells[cell].most)}`;
      return make("tr", {}, make("td", {}, link), make("td", { className: "right" }, score));
    });
    const sum = (of) => number(rows.reduce((total, row) => total + of(row), 0));
    const total = `${sum(([cell, points]) => points + (about.extra[cell] ?? 0))} of ${sum(([cell]) => state.cells[cell].most)}`;
    lines.push(
      make(
        "tr",
        {},
        make("td", {}, "In all, before any lateness"),
        make("td", { className: "right" }, make("b", {}, total)),
      ),
    );
    return [make("table", {}, ...lines)];
  });
}

// Each reason for a look, with what ends it. The first action of all is the key K's.
function reasonsFor(hands) {
  const hand = hands[0],
    about = state.hands[hand],
    reasons = [];
  const cells = question() ? [view] : Object.keys(state.cells);
  const describe = (cell, mark) =>
    `${hasMark(mark) ? number(pointsOf(cell, mark)) : "no mark"}${mark.comment && ` “${mark.comment}”`}`;
  for (const cell of cells) {
    const mark = markOf(hand, cell),
      { test } = state.cells[cell],
      auto = about.auto?.[cell] ?? null;
    const set = (fields) => () => setMark(hands, cell, { ...fields, waits: false });
    const keep = [hasMark(mark) ? `Keep ${number(pointsOf(cell, mark))}` : "Keep it", set({})];
    const drop = [test ? "Use the test's result" : "Clear the mark", set({ items: null, typed: null })];
    const offers = Object.entries(Object.assign({}, ...hands.map((each) => state.hands[each].offers[cell])));
    const result = test && auto !== null ? ` The test gives ${number(auto)}.` : "";
    if (offers.length) {
      const choices = offers.map(([file, offer]) => [`${file}: ${describe(cell, offer)}`, set(offer)]);
      reasons.push([`${short(cell)}: markers disagree.`, [[`As it is: ${describe(cell, mark)}`, set({})], ...choices]]);
    } else if (mark.waits && !hasMark(mark) && !about.extra[cell] && (question() || waiting(hand).includes(cell))) {
      const actions = [
        ...(state.cells[cell].most === null ? [keep] : []),
        ["Delete the comment", set({ comment: "" })],
      ];
      reasons.push([`${short(cell)}: the comment is about an earlier answer, and waits for the mark.`, actions]);
    } else if (mark.waits && about.outdated.includes(cell)) {
      const what = test ? "the answer or the test's result" : "the answer or its points";
      reasons.push([
        `${short(cell)}: ${what} changed after it was marked, so the mark does not count yet.${result}`,
        [keep, drop],
      ]);
    } else if (isOverride(hand, cell)) {
      reasons.push([
        `${short(cell)}: a mark overrides the test.${result}`,
        mark.waits ? [keep, drop] : [drop],
        !mark.waits,
      ]);
    }
  }
  if (question() && isSettled(leader({ hands }), view) && isOpen({ hands })) {
    reasons.push([
      "More of these identical answers have come in.",
      [["Give them this mark too", () => setMark(hands, view, {})]],
    ]);
  } else if (!question() && about.doubts.length) {
    const label = about.doubts.some((doubt) => doubt.includes("different hand-ins"))
      ? "Count this hand-in"
      : about.scored
        ? "Accept as it stands"
        : "Accept, with 0 for all that has no mark";
    const who = about.unknown && !saving.withNames ? [["Show names, to say who", KEYS.n]] : [];
    reasons.push([about.doubts.join(" "), [...who, [label, () => accept(hand)]]]);
  } else if (!question() && about.accepted) {
    reasons.push(["Accepted as it stands.", [["Open the review again", () => accept(hand, "reopen")]], true]);
  }
  return reasons;
}

function paintReasons(card) {
  const reasons = card ? reasonsFor(card.hands) : [],
    first = reasons.find((reason) => !reason[2])?.[1][0];
  const mayLink = card && !question() && saving.withNames;
  fill($("reasons"), [view, card?.hands, reasons, mayLink], () => [
    ...reasons.map(([text, actions, isEnded]) => {
      const buttons = actions.map((action) =>
        button(action[1], action[0], action === first && " ", action === first && make("kbd", {}, "K")),
      );
      return make(
        "div",
        { className: `box ${isEnded ? "good" : "wait"}` },
        make("p", {}, ...withCode(text)),
        ...buttons,
      );
    }),
    mayLink && owners(card.hands[0]),
  ]);
}

function owners(hand) {
  const options = state.people.map(([value, name]) => make("option", { value }, name ? `${name} (${value})` : value));
  const select = make(
    "select",
    { ariaLabel: "Whose work this is" },
    make("option", { value: "" }, "This is the work of…"),
    ...options,
  );
  return make(
    "div",
    { className: "box" },
    select,
    button(() => select.value && review(hand, "link", select.value), "File it so"),
  );
}
