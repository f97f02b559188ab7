// Shows the frames that course_lib.figures.interactive computed. It does no statistics.
document.querySelectorAll(".course-interactive[data-frames]").forEach(async (figure) => {
  const SPAN = 1000;
  const bytes = Uint8Array.from(atob(figure.dataset.frames), (c) => c.charCodeAt(0));
  delete figure.dataset.frames; // Every figure brings this script, and must be set up only once.
  figure.querySelector(".course-still").remove();
  const unzipped = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const { controls, frames, pool } = await new Response(unzipped).json();
  const [panels, legend, readout, form] = ["panels", "legend", "readout", "controls"].map((part) =>
    figure.querySelector(`.course-${part}`),
  );

  const unpack = (value) => {
    if (!Array.isArray(value)) return value;
    const item = pool[value[0]];
    if (Array.isArray(item)) return item.map(unpack);
    return Object.fromEntries(Object.entries(item).map(([key, inner]) => [key, unpack(inner)]));
  };
  const frameAt = (at) => unpack(frames[at.reduce((sum, i, k) => sum * controls[k].texts.length + i, 0)]);
  const handlesOf = (panel) => panel.marks.filter((mark) => mark.style.kind === "handle");
  const fill = (node, parent, attributes = {}, text = "") => {
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.textContent = text;
    return parent.appendChild(node);
  };
  const html = (tag, ...rest) => fill(document.createElement(tag), ...rest);
  const svg = (tag, ...rest) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);
  let setting = controls.map((control) => control.start);

  const outlines = {
    points: (rows) => rows.map((r) => `M${r.x} ${r.y}h0.01`),
    line: (rows) => rows.map((r, k) => `${k && rows[k - 1].i === r.i - 1 ? "L" : "M"}${r.x} ${r.y}`),
    segments: (rows) => rows.map((r) => `M${r.x} ${r.y}L${r.x2} ${r.y2}`),
    squares: (rows) => rows.map((r) => `M${r.x} ${r.y}V${r.y2}h${r.y - r.y2}V${r.y}z`),
    band: (rows) => [
      ...rows.map((r, k) => `${k ? "L" : "M"}${r.x} ${r.y}`),
      ...rows.map((r) => `L${r.x} ${r.y2}`).reverse(),
    ],
  };

  function drawMark(parent, style, rows) {
    const { kind, colour, alpha = 1 } = style;
    if (kind === "handle" || !rows.length) return;
    if (kind === "text") {
      svg("text", parent, { x: rows[0].x, y: rows[0].y, fill: colour, "text-anchor": style.anchor }, style.text);
      return;
    }
    const paint = style.width
      ? { fill: "none", stroke: colour, "stroke-width": style.width, "stroke-opacity": alpha }
      : { fill: colour, "fill-opacity": alpha, stroke: kind === "squares" ? colour : "none", "stroke-opacity": 0.45 };
    if (kind === "points") paint["stroke-linecap"] = "round";
    if (style.dashed) paint["stroke-dasharray"] = "6 4";
    const pieces = outlines[kind](rows);
    // Translucent shapes darken where they overlap only if each is an element of its own.
    const apart = alpha < 1 && kind !== "band";
    const group = svg("g", parent, { ...paint, "stroke-linejoin": "round" });
    for (const d of apart ? pieces : [pieces.join("")]) svg("path", group, { d });
  }

  function drawPanel(box, panel) {
    const width = box.clientWidth;
    // Panels that stand one above the other must share a phone's screen with the controls.
    const isStacked = panels.children.length > 1 && width > panels.clientWidth / 2;
    const height = isStacked ? 185 : Math.round(Math.min(380, Math.max(260, 0.62 * width)));
    const left = 30 + 7.5 * Math.max(2, ...panel.y.ticks.map((tick) => tick.length));
    const top = panel.title ? 26 : 10;
    const w = Math.max(1, width - left - 16);
    const h = height - top - 40;
    const X = (x) => (x * w) / SPAN;
    const Y = (y) => h - (y * h) / SPAN;
    box.pixels = { x: w / SPAN, y: -h / SPAN };

    const root = box.firstChild;
    root.replaceChildren();
    root.setAttribute("width", width);
    root.setAttribute("height", height);
    const axes = svg("g", root, { transform: `translate(${left} ${top})`, "text-anchor": "middle" });
    // Words centred at `middle` move, and if need be shrink, to stay between `low` and `high`.
    const within = (words, middle, low, high) => {
      const length = words.getComputedTextLength();
      if (length > high - low) words.style.fontSize = `${Math.floor((100 * (high - low)) / length)}%`;
      const half = Math.min(length, high - low) / 2;
      words.setAttribute("x", Math.min(high - half, Math.max(low + half, middle)));
    };
    panel.x.at.forEach((at, i) => {
      svg("path", axes, { d: `M${X(at)} 0V${h}`, stroke: "#e8eaed" });
      if (at >= 0 && at <= SPAN) within(svg("text", axes, { y: h + 16 }, panel.x.ticks[i]), X(at), -left, width - left);
    });
    panel.y.at.forEach((at, i) => {
      svg("path", axes, { d: `M0 ${Y(at)}H${w}`, stroke: "#e8eaed" });
      svg("text", axes, { x: -6, y: Y(at) + 4, "text-anchor": "end" }, panel.y.ticks[i]);
    });
    svg("path", axes, { d: `M0 0V${h}H${w}`, stroke: "#858b93", fill: "none" });
    within(svg("text", axes, { y: h + 34 }, panel.x.label), w / 2, -left, width - left);
    const upright = svg("text", axes, { y: 13 - left, transform: "rotate(-90)" }, panel.y.label);
    within(upright, -h / 2, top - height, panel.title ? 6 : top);
    within(svg("text", root, { y: 15, "font-weight": 600, "text-anchor": "middle" }, panel.title), 0, 0, width);

    const plot = svg("svg", root, { x: left, y: top, width: w, height: h, style: "overflow:hidden" });
    for (const { style, x, y, x2 = x, y2 = y } of panel.marks) {
      const known = [...x.keys()].filter((i) => ![x[i], y[i], x2[i], y2[i]].includes(null));
      drawMark(plot, style, known.map((i) => ({ i, x: X(x[i]), y: Y(y[i]), x2: X(x2[i]), y2: Y(y2[i]) })));
    }
    // Handles outlive a redraw, because a finger loses its grip on an element that is replaced.
    const handles = handlesOf(panel);
    const inside = (at) => Math.min(SPAN, Math.max(0, at));
    while (box.children.length > handles.length + 1) box.lastChild.remove();
    handles.forEach(({ style, x, y }, i) => {
      const grip = box.children[i + 1] ?? html("span", box, { class: "course-handle" });
      grip.style.cssText = `left:${left + X(inside(x[0]))}px;top:${top + Y(inside(y[0]))}px;color:${style.colour}`;
    });
  }

  function drawLegend(frame) {
    const styles = frame.panels.flatMap((panel) => panel.marks.map((mark) => mark.style));
    legend.replaceChildren();
    for (const [label, style] of new Map(styles.filter((s) => s.label).map((s) => [s.label, s]))) {
      const entry = html("span", legend);
      const key = svg("svg", entry, { width: 18, height: 10, class: "course-picture", "aria-hidden": true });
      const row = (i, x, y, y2 = y) => ({ i, x, y, x2: 18, y2 });
      if (style.kind === "points") drawMark(key, { ...style, width: 8, alpha: 1 }, [row(0, 9, 5)]);
      else if (style.width) drawMark(key, { ...style, width: Math.min(style.width, 10) }, [row(0, 0, 5), row(1, 18, 5)]);
      else drawMark(key, { ...style, kind: "squares" }, [row(0, 4, 10, 0)]);
      entry.append(label);
    }
  }

  function draw() {
    const frame = frameAt(setting);
    while (panels.children.length > frame.panels.length) panels.lastChild.remove();
    while (panels.children.length < frame.panels.length) addPanel(panels.children.length);
    frame.panels.forEach((panel, i) => drawPanel(panels.children[i], panel));
    drawLegend(frame);
    readout.replaceChildren();
    // The word joiner keeps a minus sign on the line of its dollar amount.
    for (const line of frame.readout) html("div", readout, {}, line.replaceAll("−$", "−\u2060$"));
    // A readout that shrank would pull the slider from under a finger.
    readout.style.minHeight = `${readout.offsetHeight}px`;
    updates.forEach((update, k) => update(setting[k]));
  }

  function addPanel(index) {
    const box = html("div", panels);
    svg("svg", box, { "aria-hidden": true });
    box.onpointerdown = (down) => {
      const grips = [...box.querySelectorAll(".course-handle")];
      // A mouse may grab anywhere; a finger that misses the handles scrolls the page.
      if (down.button || !grips.length || (down.pointerType === "touch" && !grips.includes(down.target))) return;
      const gaps = grips.map((grip) => {
        const { x, y, width, height } = grip.getBoundingClientRect();
        return Math.hypot(x + width / 2 - down.clientX, y + height / 2 - down.clientY);
      });
      const handleAt = (at) => handlesOf(frameAt(at).panels[index])[gaps.indexOf(Math.min(...gaps))];
      const grabbed = handleAt(setting);
      const reachable = controls
        .reduce((found, control, k) => {
          const options = grabbed.style.controls.includes(control.name) ? [...control.texts.keys()] : [setting[k]];
          return found.flatMap((at) => options.map((i) => [...at, i]));
        }, [[]])
        .map((at) => ({ at, handle: handleAt(at) }))
        .filter(({ handle }) => handle);
      box.setPointerCapture(down.pointerId);
      box.onpointermove = (move) => {
        const gap = ({ handle }) =>
          Math.hypot(
            (handle.x[0] - grabbed.x[0]) * box.pixels.x - (move.clientX - down.clientX),
            (handle.y[0] - grabbed.y[0]) * box.pixels.y - (move.clientY - down.clientY),
          );
        setting = [...reachable.reduce((best, next) => (gap(next) < gap(best) ? next : best)).at];
        draw();
      };
      box.onlostpointercapture = () => (box.onpointermove = null);
    };
  }

  const updates = controls.map((control, k) => {
    const row = control.slider
      ? html("label", form)
      : html("div", form, { role: "radiogroup", "aria-label": control.label });
    const name = html("span", row, {}, `${control.label}: `);
    row.oninput = (event) => {
      setting[k] = Number(event.target.value);
      draw();
    };
    if (control.slider) {
      const shown = html("b", name, { "aria-hidden": true });
      const input = html("input", row, { type: "range", min: 0, max: control.texts.length - 1 });
      return (i) => {
        input.value = i;
        input.setAttribute("aria-valuetext", (shown.textContent = control.texts[i]));
      };
    }
    const inputs = control.texts.map((text, value) => {
      const input = html("input", html("label", row), { type: "radio", name: control.name, value });
      input.after(text);
      return input;
    });
    return (i) => (inputs[i].checked = true);
  });
  // JupyterLab answers a key in an output by taking the focus away.
  form.onkeydown = (event) => event.ctrlKey || event.metaKey || event.stopPropagation();
  form.onsubmit = (event) => event.preventDefault();
  html("button", form, { type: "button" }, "Reset").onclick = () => {
    setting = controls.map((control) => control.start);
    draw();
  };

  let drawnWidth;
  new ResizeObserver(() => {
    if (figure.clientWidth && figure.clientWidth !== drawnWidth) {
      requestAnimationFrame(() => {
        readout.style.minHeight = "";
        draw();
      });
    }
    drawnWidth = figure.clientWidth;
  }).observe(figure);
});
