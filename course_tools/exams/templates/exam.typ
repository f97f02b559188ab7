// One version of an exam, or its key. printing.py gives the data.
#let exam = json(bytes(sys.inputs.data))
#let edition = [Version #exam.version#if exam.is_key [: key]]
#let faint = luma(90)

#set document(title: exam.title + ", version " + str(exam.version), date: none)
#set text(size: 11pt, lang: "en", region: "gb")
#set par(spacing: 0.9em)
#set page(paper: exam.paper, margin: (x: 2.1cm, y: 2.1cm), footer: context {
  set text(size: 9pt, fill: faint)
  [#exam.title · #edition #h(1fr) Page #counter(page).display("1 of 1", both: true)]
})
#show heading.where(level: 1): set text(size: 19pt)
#show heading.where(level: 2): set text(size: 12pt)
#show raw: set text(size: 9pt, ligatures: false)
#show math.equation.where(block: false): box

#let points(count) = [#count #if count == 1 [point] else [points]]
#let blank(width) = box(width: width, stroke: (bottom: 0.5pt), height: 1em)

// Whatever is wider than the page is shrunk to fit.
#let fitted(body) = layout(room => {
  let width = measure(body).width
  if width > room.width { scale(room.width / width * 100%, reflow: true, box(width: width, body)) } else { body }
})

#let put(node) = {
  if type(node) == str { return node }
  let (kind, ..rest) = node
  if kind == "code" { return if rest.at(0).len() < 40 { box(raw(rest.at(0))) } else { raw(rest.at(0)) } }
  if kind == "maths" { return math.equation(block: rest.at(1), eval(rest.at(0), mode: "math").body) }
  if kind == "printed" {
    return fitted(block(stroke: (left: 1pt + luma(170)), inset: (left: 8pt, y: 3pt), raw(rest.at(0), block: true)))
  }
  if kind == "plot" {
    let (alt, pictures) = rest
    let charts = pictures.map(((source, width, _)) => image(bytes(source), format: "svg", width: width * 0.68pt, alt: alt))
    return grid(columns: calc.min(2, charts.len()), gutter: 8pt, ..charts)
  }
  if kind == "table" {
    let (columns, cells) = rest
    return table(
      columns: columns, align: right, stroke: none, inset: (x: 7pt, y: 3.5pt),
      table.header(..cells.slice(0, columns).map(cell => strong(put(cell)))), table.hline(stroke: 0.5pt),
      ..cells.slice(columns).map(put),
    )
  }
  if kind == "exhibit" {
    let (source, body) = rest
    return block(breakable: false, width: 100%, {
      put(body)
      if source != "" { block(above: 5pt, text(size: 8.5pt, fill: faint, source)) }
    })
  }
  let children = rest.map(put)
  if kind == "bullet_list" { return list(..children) }
  if kind == "ordered_list" { return enum(..children) }
  let body = children.join()
  if kind == "em" { emph(body) } else if kind == "strong" { strong(body) } else if kind == "paragraph" {
    parbreak() + body + parbreak()
  } else { body }
}

#let ask(number, question) = {
  heading(level: 2)[Question #number #h(1fr) #text(weight: "regular", size: 10pt, points(question.worth))]
  if exam.is_key { block(text(size: 9pt, fill: faint)[#put(question.key.title) · #question.key.name]) }
  question.parts.map(put).join()
  if question.kind == "number" { block(emph(question.instruction)) }
  if question.kind == "choice" {
    let rows = question.choices.enumerate().map(((k, choice)) => {
      let letter = numbering("A", k + 1)
      let ticked = exam.is_key and letter == question.key.short
      (box(width: 9pt, height: 9pt, stroke: 0.6pt, fill: if ticked { black }), strong(letter), put(choice))
    })
    grid(columns: (auto, auto, 1fr), column-gutter: 7pt, row-gutter: 9pt, ..rows.flatten())
  }
}

#let room(question) = {
  if question.kind == "number" {
    v(2cm)
    align(right)[Answer: #box(width: 3.6cm, height: 0.9cm, stroke: 0.6pt, baseline: 35%) #question.unit]
  } else if question.kind == "written" {
    for _ in range(4 + question.worth) { block(above: 0.8cm, below: 0pt, line(length: 100%, stroke: 0.4pt + luma(150))) }
  }
}

#let solve(question) = block(width: 100%, fill: luma(243), inset: 9pt, radius: 3pt, {
  let key = question.key
  set text(size: 10pt)
  block(sticky: true, strong(if question.kind == "written" [Model answer] else [Answer: #key.short]))
  key.solution.map(put).join()
  if question.kind == "written" {
    block(sticky: true, strong[One point for each])
    list(..key.points.map(put))
  }
  block(sticky: true, strong[Usual mistakes])
  list(..key.wrong.map(((wrong, why)) => [#put(wrong)#if question.kind != "written" [:] #put(why)]))
})

#heading(level: 1)[#exam.title #h(1fr) #text(size: 13pt, edition)]
#v(6pt)
#if exam.is_key {
  table(
    columns: (auto, auto, 1fr), stroke: (x: none, y: 0.4pt + luma(170)), align: (right, right, left),
    table.header([*Question*], [*Points*], [*Answer*]),
    ..exam.questions.enumerate().map(((k, question)) => ([#(k + 1)], [#question.worth], question.key.short)).flatten(),
    [Total], [#exam.worth], [],
  )
} else [
  #v(8pt)
  Name: #blank(1fr) #h(1em) Student id: #blank(4cm)

  There #if exam.questions.len() == 1 [is one question] else [are #exam.questions.len() questions], for
  #points(exam.worth). You need a calculator. Where there are choices, tick exactly one. Write a number in its box,
  with a decimal point or a comma, and round only at the end. Logarithms are natural.
]

#for (k, question) in exam.questions.enumerate() {
  let asked = { ask(k + 1, question); if not exam.is_key { room(question) } }
  v(14pt)
  // A question stays on one page, unless it is longer than that.
  layout(page => block(width: 100%, breakable: measure(asked, width: page.width).height > page.height, asked))
  if exam.is_key { solve(question) }
}
