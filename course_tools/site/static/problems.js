// Shows and marks the variants that the build drew. It does no statistics: see course_lib/problems/practice.py.
function courseReadings(typed, unit) {
  const bare = (text) => text.toLowerCase().replace(/[−–]/g, "-").replace(/[\s'’]/g, "");
  const match = bare(typed).match(/^([-+]?)\$?([\d.,]*\d[\d.,]*)(e[-+]?\d+)?(.*)$/);
  if (!match || !["", bare(unit)].includes(match[4])) return [];
  const [, sign, digits, power = ""] = match;
  const found = [];
  if (/^\d*[.,]?\d*$/.test(digits)) found.push(digits.replace(",", "."));
  if (/^[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(digits)) found.push(digits.replaceAll(",", ""));
  if (/^[1-9]\d{0,2}(\.\d{3})+(,\d*|\.\d{3})$/.test(digits)) found.push(digits.replaceAll(".", "").replace(",", "."));
  return found.map((each) => Number(sign + each + power));
}

document.querySelectorAll("[data-problems]").forEach(async (section) => {
  const bytes = Uint8Array.from(atob(section.dataset.problems), (c) => c.charCodeAt(0));
  const unzipped = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const { problems } = await new Response(unzipped).json();
  if (document.readyState !== "complete") await new Promise((done) => addEventListener("load", done));
  await window.MathJax?.startup?.promise;

  const fill = (element, html) => {
    window.MathJax?.typesetClear?.([element]);
    element.innerHTML = html;
    window.MathJax?.typeset?.([element]);
  };

  const field = ({ kind, choices, unit }) => {
    if (kind === "written") return '<label>Your answer<textarea name="answer" rows="4"></textarea></label>';
    // No inputmode: the decimal keypad of an iPhone has no minus sign.
    if (kind === "number") {
      const input = '<input type="text" name="answer" autocomplete="off" autocapitalize="off" spellcheck="false">';
      return `<label>Your answer ${input} ${new Option(unit).innerHTML}</label>`;
    }
    const option = ([text], k) => `<label><input type="radio" name="answer" value="${k}"><span>${text}</span></label>`;
    return `<fieldset><legend>Choose one.</legend>${choices.map(option).join("")}</fieldset>`;
  };

  const judge = (variant, typed) => {
    if (!typed) return ["unread", variant.kind === "choice" ? "Choose an answer first." : "Type an answer first."];
    if (variant.kind === "written") return ["compare", variant.otherwise];
    if (variant.kind === "choice") return variant.choices[typed].slice(1);
    const values = courseReadings(typed, variant.unit);
    const range = variant.ranges.find(([low, high]) => values.some((value) => low <= value && value <= high));
    return range?.slice(2) ?? (values.length ? ["wrong", variant.otherwise] : ["unread", variant.unread]);
  };

  section.querySelectorAll(".course-problem").forEach((box, number) => {
    const variants = problems[number];
    const form = box.appendChild(document.createElement("form"));
    form.innerHTML = `<div class="course-field"></div>
      <div class="course-buttons"><button type="submit">Check</button>
        <button type="button" name="reveal">Show the solution</button>
        <button type="button" name="another">Another variant</button></div>
      <p role="status"></p><div class="course-worked" tabindex="-1"></div>`;
    const [count, question, inputs, verdict, worked] = [
      ".course-count", ".course-question", ".course-field", "[role=status]", ".course-worked",
    ].map((part) => box.querySelector(part));
    const { reveal, another } = form.elements;
    let at = 0;

    const show = () => {
      count.textContent = `, variant ${at + 1} of ${variants.length}`;
      fill(question, variants[at].question);
      fill(inputs, field(variants[at]));
      verdict.textContent = worked.textContent = "";
      worked.hidden = reveal.hidden = true;
    };
    const solve = () => {
      worked.hidden = false;
      reveal.hidden = true;
      fill(worked, variants[at].solution);
    };
    form.onsubmit = (event) => {
      event.preventDefault();
      const [outcome, words] = judge(variants[at], form.elements.answer.value.trim());
      verdict.className = `course-verdict course-${outcome}`;
      fill(verdict, words);
      if (outcome === "wrong") reveal.hidden = !worked.hidden;
      else if (outcome !== "unread") solve();
    };
    // A verdict must not stand beside an answer that it was not about.
    form.oninput = () => (verdict.textContent = "");
    reveal.onclick = () => (solve(), worked.focus());
    another.onclick = () => {
      at = (at + 1) % variants.length;
      show();
      question.focus({ preventScroll: true });
      box.scrollIntoView({ block: "nearest" });
      if (box.getBoundingClientRect().top < 0) box.scrollIntoView();
    };
    show();
  });
});
