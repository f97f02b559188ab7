// Keys, clicks and dialogs.

// ---- Dialogs

function edit(id) {
  const cell = view,
    form = $("editor").firstElementChild,
    fields = form.elements,
    was = state.items[cell][id] ?? null;
  for (const name of ["text", "points", "feedback", "missed"]) fields[name].value = was?.[name] ?? "";
  const users = Object.keys(state.hands).filter((hand) => markOf(hand, cell).items?.includes(id)).length;
  $("editor-use").textContent =
    `${was ? `Given to ${count(users, "answer")} so far. ` : ""}Marks and feedback follow every change.`;
  form.querySelector("[value=delete]").hidden = !was;
  (fields.points.oninput = () => {
    const most = state.cells[cell].most,
      isValid = Math.abs(parse(fields.points.value.trim())) <= most;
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
    const mark = question() && markOf(leader(card), view),
      hand = card.hands[0];
    const ticks = mark ? itemsOf(view).flatMap(([id], n) => (mark.items?.includes(id) ? [`item ${n + 1}`] : [])) : [];
    const status = !mark
      ? isOpen(card)
        ? "needs a look"
        : ""
      : isOpen(card)
        ? "unmarked"
        : count(+number(pointsOf(view, mark)), "point");
    const names =
      card.hands
        .map((each) => state.hands[each].name)
        .filter(Boolean)
        .join(", ") || (mark ? "" : `hand-in ${hand.slice(0, 6)}`);
    const facts = [
      card.hands.length > 1 && `${card.hands.length} identical`,
      names,
      ticks.join(", "),
      mark?.comment,
      card.text,
    ];
    return button(
      () => ($("list").close(), go(i)),
      make("b", {}, `${i + 1}. ${status}`),
      " ",
      facts.filter(Boolean).join(" · "),
    );
  });
  $("filter").value = "";
  ($("filter").oninput = () =>
    $("rows").replaceChildren(
      ...rows.filter((row) => row.textContent.toLowerCase().includes($("filter").value.toLowerCase())),
    ))();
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
  h: () =>
    pack && tell(`Saved as ${browser.handBack()}, among your downloads. Send that file to the instructor.`, "good"),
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
    if (key === "Escape") ((input.isTyped = false), paint());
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
  box.onfocus = () => box.run || Object.assign(box, {
      run: drawId(),
      picked: box.value
        .split(/\n\s*\n/)
        .at(-1)
        .trim(),
    });
  box.onblur = save;
  box.oninput = () => {
    box.isTyped = true;
    clearTimeout(box.timer);
    box.timer = setTimeout(save, 300);
    if (question()) paintComments();
  };
  box.onkeydown = (event) => {
    const isAtEnd = question() && !box.value.slice(box.selectionEnd).includes("\n");
    if (event.key === "ArrowDown" && isAtEnd && $("used").firstChild)
      (event.preventDefault(), $("used").firstChild.focus());
    if (event.isComposing || !(event.key === "Escape" || (event.key === "Enter" && !event.shiftKey))) return;
    event.preventDefault();
    $("reading").focus();
  };
}

watchMark($("typed"), () => [cards[at].hands, view]);
watchComment($("comment"), () => [cards[at].hands, view]);
$("reading").onfocus = () => {
  if (!$("comment").run) return;
  $("comment").run = false;
  paint();
};

addEventListener("keydown", (event) => {
  const { key, code, target } = event,
    rows = target.closest("#used, #rows");
  if ((rows || target === $("filter")) && ["ArrowDown", "ArrowUp"].includes(key)) {
    const start = rows === $("used") ? $("comment") : $("filter");
    event.preventDefault();
    return (
      key === "ArrowUp" ? (target.previousSibling ?? start) : rows ? target.nextSibling : $("rows").firstChild
    )?.focus?.();
  }
  if (target === $("filter") && key === "Enter") return (event.preventDefault(), $("rows").firstChild?.click());
  if (!state || target.closest("dialog, textarea, select, input:not([type=checkbox])")) return;
  // AltGr, which some keyboards need for + and ?, comes as Ctrl and Alt together.
  const isChord = event.metaKey || event.ctrlKey !== event.altKey;
  if (
    (isChord && (event.altKey || key.toLowerCase() !== "z")) ||
    (key === "Enter" && target.closest("button, summary, a"))
  )
    return;
  const digit = /^\d$/.test(key) ? key : !event.shiftKey && /^Digit(\d)$/.exec(code)?.[1];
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
$("assignment")?.addEventListener(
  "change",
  ({ target }) => (query.set("assignment", target.value), (location.search = query)),
);

$("reading").focus();
saving.work();
