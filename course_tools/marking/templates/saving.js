// What is known, and how a change to it is kept. A change is {cell, hand, answer, was, now} or {cell, item, was, now}.

const pack = JSON.parse(document.getElementById("pack").textContent);
const query = new URLSearchParams(location.search);
const UNMARKED = { items: null, typed: null, comment: "", waits: false };
const drawId = () => crypto.getRandomValues(new Uint32Array(2)).join("");
const ordered = (key, value) => (key === "waits" ? undefined : Array.isArray(value) ? [...value].sort() : value);
const same = (one, other) => JSON.stringify(one, ordered) === JSON.stringify(other, ordered);
const markOf = (hand, cell, of = state) => of.hands[hand]?.marks[cell] ?? UNMARKED;
const valueOf = (change, of = state) =>
  change.item ? (of.items[change.cell][change.item] ?? null) : markOf(change.hand, change.cell, of);

let state;

function enter(change, into = state) {
  if (change.item && change.now) (into.items[change.cell] ??= {})[change.item] = change.now;
  else if (change.item) delete into.items[change.cell]?.[change.item];
  else if (into.hands[change.hand]) {
    into.hands[change.hand].marks[change.cell] = change.now;
    delete into.hands[change.hand].offers[change.cell];
  }
}

// Both stores give the state, an answer's HTML, and for each change that is sent the reason why it was refused.
const server = {
  assignment: query.get("assignment") ?? document.getElementById("assignment")?.value,
  async ask(action, body) {
    const address = `/${action}?${new URLSearchParams({ token: query.get("token"), assignment: this.assignment })}`;
    const options = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(90_000) };
    const reply = await fetch(address, options).catch(() => {
      throw new Error("`course mark` does not answer. Start it again, and open the address that it prints.");
    });
    if (!reply.ok)
      throw new Error(reply.status === 500 ? "`course mark` failed: see its terminal." : await reply.text());
    return reply.json();
  },
  state: () => server.ask("state", { names: saving.withNames }),
  answer: (hand, question) => server.ask("answer", [hand, question]),
  save: (changes) => server.ask("save", changes),
};

const browser = {
  key: `course-pack-${pack?.state.id}`,
  read: () => JSON.parse(localStorage.getItem(browser.key)) ?? { marker: drawId(), changes: {} },
  async state() {
    const known = structuredClone(pack.state);
    try {
      Object.values(browser.read().changes).forEach((change) => enter(change, known));
    } catch {
      // Without storage the first save fails, and says so.
    }
    return known;
  },
  answer: async (hand, question) =>
    Object.fromEntries(Object.entries(pack.cards[`${hand}/${question}`]).map(([key, at]) => [key, pack.pool[at]])),
  // Each subject keeps one change, from what the pack came with to the latest.
  add(kept, change) {
    const key = `${change.cell}/${change.hand ?? change.item}`;
    const was = valueOf(change, pack.state);
    const current = key in kept.changes ? kept.changes[key].now : was;
    if (!same(current, change.was) && !same(current, change.now)) return "it was changed in another window";
    kept.changes[key] = { ...change, was };
    return "";
  },
  async save(changes) {
    try {
      const kept = browser.read();
      const refusals = changes.map((change) => browser.add(kept, change));
      localStorage.setItem(browser.key, JSON.stringify(kept));
      return refusals;
    } catch {
      throw new Error("This browser does not keep your marks. Press “Hand back” before you close it.");
    }
  },
  handBack() {
    let kept = { marker: saving.id, changes: {} };
    try {
      kept = browser.read();
    } catch {
      // Then all of the work is still in the outbox.
    }
    saving.outbox.forEach((change) => browser.add(kept, change));
    const [changes, time] = [Object.values(kept.changes), Date.now()];
    const file = JSON.stringify({ version: pack.version, assignment: state.name, marker: kept.marker, time, changes });
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([file], { type: "application/json" }));
    link.download = `${pack.file}-marks.json`;
    link.click();
    return link.download;
  },
};

const store = pack ? browser : server;

// Changes show at once, and wait in the outbox until the store has answered for them.
const saving = {
  id: drawId(),
  outbox: [],
  isBusy: false,
  isStale: true,
  withNames: false,
  failure: "",

  send(changes) {
    changes.forEach((change) => enter(change));
    this.outbox.push(...changes);
    this.keepOutbox();
    this.work();
  },

  refresh() {
    this.isStale = true;
    return this.work();
  },

  // So that what could not be saved outlives this window, and is saved by the next.
  keepOutbox(adopt = false) {
    if (pack) return;
    try {
      const prefix = `course-outbox-${state.id}-`;
      const left = adopt ? Object.keys(localStorage).filter((key) => key.startsWith(prefix)) : [];
      this.outbox.push(...left.flatMap((key) => JSON.parse(localStorage.getItem(key))));
      if (this.outbox.length) localStorage.setItem(prefix + this.id, JSON.stringify(this.outbox));
      else localStorage.removeItem(prefix + this.id);
      left.forEach((key) => localStorage.removeItem(key));
    } catch {
      // Closing the window still asks first.
    }
  },

  async work() {
    if (this.isBusy) return;
    this.isBusy = true;
    clearTimeout(this.retry);
    try {
      while (this.outbox.length || this.isStale) {
        showSaving();
        await (this.outbox.length ? this.save() : this.load());
        this.failure = "";
      }
    } catch (error) {
      this.failure = error.message;
      this.retry = setTimeout(() => this.work(), 1500);
    }
    this.isBusy = false;
    showSaving();
  },

  async save() {
    const slow = setTimeout(() => showSaving((this.failure ||= "The gradebook is slow to answer.")), 5000);
    const refusals = await store.save([...this.outbox]).finally(() => clearTimeout(slow));
    const sent = this.outbox.splice(0, refusals.length);
    this.keepOutbox();
    const at = refusals.findIndex(Boolean);
    if (at >= 0) showRefusal(sent[at], refusals[at]);
    // Confirming a mark frees comments, and can end a review.
    this.isStale ||= at >= 0 || sent.some((change) => change.was?.waits || change.now?.waits);
  },

  async load() {
    const isFirst = !state;
    this.isStale = false;
    state = await store.state().catch((error) => {
      this.isStale = true;
      throw error;
    });
    if (isFirst) this.keepOutbox(true);
    this.outbox.forEach((change) => enter(change));
    showState();
  },
};

addEventListener("focus", () => state && saving.refresh());
addEventListener("storage", (event) => event.key === browser.key && saving.refresh());
addEventListener("beforeunload", (event) => {
  document.activeElement.blur();
  if (saving.outbox.length) event.preventDefault();
});
