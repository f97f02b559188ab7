// What the theme and MathJax leave undone on every page.
{
  const article = document.querySelector("article") ?? document.querySelector("main");
  const loaded = new Promise((done) => addEventListener("load", done)).then(() => window.MathJax?.startup?.promise);

  // Whatever scrolls sideways (wide tables, long formulas, code) shows on which side there is more, and takes the keyboard.
  const SCROLLERS = "pre, div.math, mjx-container[display], .cell_output .output, div:has(> table), .course-wide";
  const markScroller = (box) => {
    const hidden = /auto|scroll/.test(getComputedStyle(box).overflowX) ? box.scrollWidth - box.clientWidth : 0;
    box.classList.toggle("course-scrolls", hidden > 2);
    box.classList.toggle("course-more-left", hidden > 2 && box.scrollLeft > 2);
    box.classList.toggle("course-more-right", hidden - box.scrollLeft > 2);
    // The rows' names stay in sight, unless they would leave no room for the numbers.
    const name = box.scrollLeft > 2 && box.querySelector("table:not(:has([rowspan], [colspan])) tbody th");
    box.classList.toggle("course-pinned", Boolean(name) && name.offsetWidth < 0.45 * box.clientWidth);
    if (hidden > 0) box.tabIndex = 0;
  };
  article.addEventListener("scroll", (event) => markScroller(event.target), true);

  // A single printed line may wrap: it has no columns to keep in line.
  for (const printed of article.querySelectorAll(".cell_output pre")) {
    printed.classList.toggle("course-wraps", !/\n./.test(printed.textContent));
  }

  // A browser may break the line on either side of a picture, which is what a formula becomes.
  const holdPunctuation = (formula) => {
    formula.classList.add("unbroken");
    const { previousSibling: before, nextSibling: after } = formula;
    if (before instanceof Text) before.data = before.data.replace(/[(\[“‘]+$/, (marks) => (formula.prepend(marks), ""));
    if (after instanceof Text) after.data = after.data.replace(/^\S{1,12}(?!\S)/, (marks) => (formula.append(marks), ""));
  };

  // Browsers leave MathML out of the name of a choice, so there a formula is also written on one line.
  const spoken = (node) => {
    if (!node.children.length) return node.textContent;
    const parts = [...node.children].map(spoken);
    const [a, b, c] = parts.map((part) => (/ [^\p{L}\p{N}] /u.test(part) ? `(${part})` : part));
    const power = (exponent) => (exponent === "2" ? "squared" : `to the power ${exponent}`);
    const forms = {
      mfrac: `${a} over ${b}`, msqrt: `root of (${parts.join(" ")})`, msub: `${a} sub ${b}`, msup: `${a} ${power(b)}`,
      msubsup: `${a} sub ${b} ${power(c)}`, mover: `${a} ${{ "^": "hat", "¯": "bar", "~": "tilde" }[b] ?? b}`,
    };
    return forms[node.localName] ?? parts.filter(Boolean).join(" ");
  };
  const nameFormula = (formula) => {
    formula.setAttribute("role", "img");
    formula.setAttribute("aria-label", spoken(formula.querySelector("math")));
  };

  // Folds open, and problems change their questions, long after the page has loaded.
  let due;
  const tidy = () => {
    due ??= requestAnimationFrame(() => {
      due = null;
      article.querySelectorAll("span.math:not(.unbroken):has(mjx-container:not([display]))").forEach(holdPunctuation);
      article.querySelectorAll(":is(summary, label) mjx-container:not([aria-label]):has(math)").forEach(nameFormula);
      article.querySelectorAll(SCROLLERS).forEach(markScroller);
    });
  };
  new ResizeObserver(tidy).observe(article);
  new MutationObserver(tidy).observe(article, { childList: true, subtree: true });

  // Formulas and figures above the place that a link names take their room late. Keep to it until the reader moves.
  const place = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (place && performance.getEntriesByType("navigation")[0]?.type === "navigate") {
    for (let fold = place; (fold = fold.parentElement?.closest("details")); ) fold.open = true;
    const keeper = new ResizeObserver(() => place.scrollIntoView({ behavior: "instant" }));
    const release = () => keeper.disconnect();
    keeper.observe(article);
    for (const move of ["wheel", "pointerdown", "keydown"]) addEventListener(move, release, { passive: true });
    loaded.then(() => setTimeout(release, 1000));
  }

  // On a phone, "On this page" is a dialog, which would stay in front of the section that was chosen.
  const contents = document.getElementById("pst-secondary-sidebar-modal");
  contents?.addEventListener("click", (event) => event.target.closest("a") && contents.close());

  // A figure that the screen has shrunk opens at its full size, to be moved about with a finger.
  for (const picture of article.querySelectorAll(".course-figure img.course-picture")) {
    const button = Object.assign(document.createElement("button"), { className: "course-enlarge", textContent: "Enlarge" });
    picture.after(button);
    picture.onclick = button.onclick = () => {
      if (!button.offsetParent) return;
      const view = Object.assign(document.createElement("dialog"), { className: "course-enlarged", ariaLabel: "Enlarged figure" });
      view.innerHTML = '<form method="dialog"><button>Close</button></form><figure class="course-figure"><div tabindex="0"></div></figure>';
      const pane = view.querySelector("div");
      pane.before(picture.closest("figure").querySelector("figcaption").cloneNode(true));
      pane.append(picture.cloneNode());
      pane.after(Object.assign(document.createElement("small"), { textContent: "Drag the figure sideways, or turn your phone." }));
      // Sphinx would keep Escape for itself.
      view.onkeydown = (event) => event.stopPropagation();
      view.onclose = () => view.remove();
      document.body.appendChild(view).showModal();
    };
  }
}
