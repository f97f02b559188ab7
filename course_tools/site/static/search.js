// Finds the sections that hold all the words of a query. The index is written by course_tools/site/search.py,
// and the stemmer and the stop words are Sphinx's.
{
  const PIECES = /(⟦.*?⟧|[\p{L}\p{N}]+)/u;
  const EXCERPT = 36; // words
  const stemmer = new Stemmer();
  const stems = new Map();
  const stem = (word) => {
    if (!stems.has(word)) {
      const plain = word.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
      // British and American spellings find each other.
      const spelt = plain.replace(/(?<=...[iy])s(?=e[sd]?$|ing|ation)/, "z").replace(/(?<=...)our/, "or").replace(/^centr(?=e|ing)e?/, "center");
      stems.set(word, word[0] === "⟦" ? "" : stemmer.stemWord(spelt));
    }
    return stems.get(word);
  };
  // Words and formulas are at the odd places of the pieces, and what parts them at the even ones.
  const stemsOf = (text) => text.split(PIECES).filter((_, k) => k % 2).map(stem);

  const query = new URLSearchParams(location.search).get("q") ?? "";
  const typed = stemsOf(query).filter(Boolean);
  const idle = new Set([...stopwords, "an", "do", "does", "how", "i", "s", "what", "when", "which", "why"].map(stem));
  const tells = (word) => !idle.has(word) || typed.every((other) => idle.has(other));
  const phrase = typed.slice(typed.findIndex(tells), typed.findLastIndex(tells) + 1);
  const wanted = [...new Set(typed.filter(tells))];

  const read = (text) => {
    const words = stemsOf(text);
    return { text, words, hasPhrase: ` ${words.join(" ")} `.includes(` ${phrase.join(" ")} `) };
  };
  const sections = coursePages.flatMap(({ address, sections }) =>
    sections.map(({ title, anchor, passages }, k) => ({
      address,
      anchor: k ? anchor : "",
      page: k ? sections[0].title : "",
      title: read(title),
      passages: passages.map(([anchor, text, isCode]) => ({ anchor, isCode, ...read(text) })),
    })),
  );
  // A word that the book does not have may be the start of one that it has.
  const known = new Set(sections.flatMap(({ title, passages }) => [title, ...passages].flatMap(({ words }) => words)));
  const matches = (word, sought) => word === sought || (!known.has(sought) && word.startsWith(sought));
  const count = ({ words }, sought) => words.filter((word) => matches(word, sought)).length;
  const share = (part) => wanted.filter((sought) => count(part, sought)).length / wanted.length;

  const hits = sections.flatMap((section) => {
    const { title, passages } = section;
    const counts = wanted.map((sought) => [title, ...passages].reduce((sum, part) => sum + count(part, sought), 0));
    if (!wanted.length || counts.includes(0)) return [];
    const worth = (part) => (share(part) + part.hasPhrase) * (part.isCode ? 0.6 : 1);
    const best = passages.reduce((best, next) => (worth(next) > worth(best) ? next : best), passages[0]);
    // A title that is the query and nothing more comes first, and a section that dwells on it before one that does not.
    const isNamed = title.words.join() === phrase.join();
    const score = 5 * isNamed + worth(title) + 2 * Math.max(worth(title), worth(best ?? title)) + Math.log(Math.min(8, ...counts));
    return [{ ...section, best, score, anchor: share(title) === 1 || !best ? section.anchor : best.anchor }];
  });
  hits.sort((a, b) => b.score - a.score);

  const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  const quote = (parent, text) => {
    const pieces = text.split(PIECES);
    const isSought = (piece, k) => k % 2 && wanted.some((sought) => matches(stem(piece), sought));
    const start = 2 * Math.max(0, Math.floor(Math.min(pieces.findIndex(isSought) / 2 - EXCERPT / 3, pieces.length / 2 - EXCERPT)));
    const end = start + 2 * EXCERPT + 1;
    pieces.slice(start, end).forEach((piece, k) => {
      if (start && !k) parent.append("… ");
      else if (piece[0] === "⟦") parent.append(MathJax.tex2svg(piece.slice(1, -1), { display: false }));
      else if (isSought(piece, k)) add(parent, "mark", { textContent: piece });
      else parent.append(piece);
    });
    if (end < pieces.length) parent.append("…");
  };

  document.querySelectorAll("input[name=q]").forEach((field) => (field.value = query));
  addEventListener("load", async () => {
    if (!query.trim()) return;
    await MathJax.startup.promise;
    const results = document.getElementById("search-results");
    const found = `${hits.length || "No"} ${hits.length > 1 ? "sections match" : "section matches"} “${query}”.`;
    add(results, "p", { role: "status", textContent: hits.length ? found : `${found} Try fewer words, or another spelling.` });
    const list = add(results, "ol", { className: "course-hits" });
    for (const { address, anchor, page, title, best } of hits) {
      const item = add(list, "li");
      quote(add(item, "a", { href: anchor ? `${address}#${anchor}` : address }), title.text);
      if (page) add(item, "small", { textContent: page });
      if (best) quote(add(item, "p", { className: best.isCode ? "course-code" : "" }), best.text);
    }
    MathJax.startup.document.updateDocument();
  });
}
