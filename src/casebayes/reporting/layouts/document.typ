// The document arrives as JSON, and its strings are only ever set as text.
#let doc = json(bytes(sys.inputs.document))
#let (ink, muted, hairline, blue) = ("#1c2733", "#55626f", "#dde2e7", "#1d5f96").map(rgb)
#let small(body) = text(size: 0.85em, fill: muted, body)
#let short-title = if doc.title.clusters().len() > 40 { doc.title.clusters().slice(0, 39).join() + "…" } else { doc.title }

#set document(title: doc.title)
#set text(
  font: ("Liberation Sans", "Arial", "Helvetica", "DejaVu Sans", "Libertinus Serif"),
  size: if doc.compact { 9.5pt } else { 10pt },
  fill: ink,
  lang: "en",
  region: "gb",
)
#set par(spacing: 1.1em)
#set page(
  paper: "a4",
  margin: if doc.compact { (x: 15mm, top: 13mm, bottom: 18mm) } else { (x: 20mm, top: 18mm, bottom: 22mm) },
  footer: context small(grid(
    columns: (1fr, auto),
    gutter: 2em,
    doc.footer,
    [#short-title\u{200E}, #counter(page).display("1 of 1", both: true)],
  )),
)
#show title: set text(size: if doc.compact { 16pt } else { 20pt })
#show heading: set text(size: if doc.compact { 10pt } else { 12pt })
#show heading: set block(above: if doc.compact { 1.1em } else { 1.6em }, below: 0.7em)
// A long unbroken name would otherwise run over its neighbours or off the page.
// Boxes are always set from left to right, so other scripts get zero-width spaces instead.
#show regex("\S{25,}"): word => {
  let pieces = word.text.clusters().chunks(12).map(array.join)
  let right-to-left = word.text.contains(regex("[\u{590}-\u{8FF}\u{FB1D}-\u{FDFF}\u{FE70}-\u{FEFC}]"))
  if right-to-left { pieces.join(sym.zws) } else { pieces.map(box).join() }
}

#let caption(part) = if part.caption != "" { block(above: 0.7em, small(part.caption)) }

#let headline(item) = {
  small(item.label)
  block(above: 0.6em, below: 0.6em, text(size: 1.25em, weight: "bold", item.value))
  small(item.note)
}

#let rows(part) = {
  set text(size: 0.9em)
  let count = part.columns.len()
  let lengths = range(count).map(at => calc.max(0, ..part.rows.map(row => row.at(at).len())))
  let longest = lengths.position(length => length == calc.max(..lengths))
  // One column stretches to fill the line, unless the others would leave it no room.
  let others = lengths.zip(part.columns).map(((length, name)) => calc.max(length, name.len()) + 2)
  let others = others.sum() - others.at(longest)
  table(
    columns: range(count).map(at => if at == longest and others < 60 { 1fr } else { auto }),
    align: (x, y) => (if x in part.numeric { right } else { left }) + (if y == 0 { bottom } else { top }),
    inset: (x, _) => (left: 0pt, right: if x + 1 == count { 0pt } else { 1.4em }, y: 0.45em),
    stroke: (_, y) => (bottom: if y == 0 { 0.6pt + ink } else { 0.4pt + hairline }),
    table.header(..part.columns.map(strong)),
    ..part.rows.flatten().map(cell => table.cell(breakable: cell.len() > 600, cell)),
  )
}

// A CSS pixel is three quarters of a point; a drawing shrinks to fit but is never blown up.
#let drawing(part) = layout(room => {
  let natural = measure(image(bytes(part.pdf), format: "pdf"))
  let scale = calc.min(0.75, room.width / natural.width, (if doc.compact { 75mm } else { 200mm }) / natural.height)
  image(bytes(part.pdf), format: "pdf", alt: part.description, width: natural.width * scale)
})

#let show-blocks(parts) = for (at, part) in parts.enumerate() {
  if part.kind == "heading" {
    heading(part.text)
  } else if part.kind == "paragraph" {
    let after-heading = at > 0 and parts.at(at - 1).kind == "heading"
    let introduces = at + 1 < parts.len() and (after-heading or (not part.small and parts.at(at + 1).kind in ("table", "bullets")))
    let body = if part.lead { text(size: 1.1em, part.text) } else if part.small { small(part.text) } else { part.text }
    block(sticky: introduces, par(body))
  } else if part.kind == "notice" {
    block(
      width: 100%,
      spacing: 0.6em,
      inset: (x: 0.9em, y: 0.6em),
      fill: rgb("#fdf6ec"),
      stroke: (left: 2.5pt + rgb("#b85c00")),
      text(size: 0.93em, { if part.title != "" { strong(part.title + ". ") }; part.text }),
    )
  } else if part.kind == "bullets" {
    list(..part.items)
  } else if part.kind == "figures" {
    grid(
      columns: (1fr,) * part.items.len(),
      stroke: (x, _) => if x > 0 { (left: 6pt + white) },
      inset: 1em,
      fill: rgb("#f1f5f9"),
      ..part.items.map(headline),
    )
  } else if part.kind == "table" {
    block(breakable: part.rows.len() > 12, { rows(part); caption(part) })
  } else if part.kind == "drawing" {
    block(breakable: false, { drawing(part); caption(part) })
  } else if part.kind == "columns" {
    block(above: 1.6em, grid(columns: (1fr,) * part.columns.len(), gutter: 2em, ..part.columns.map(show-blocks)))
  }
}

#let body = [
#block(width: 100%, inset: (bottom: 0.8em), below: 1.4em, stroke: (bottom: 2pt + blue), {
  title(doc.title)
  if doc.subtitle != "" { block(above: 0.9em, text(fill: muted, doc.subtitle)) }
})
#show-blocks(doc.blocks)
]

// A compact document is always one page: what would run over is set smaller.
#if doc.compact {
  layout(room => {
    let sheet = block(width: room.width, align(start, body))
    let height = measure(sheet).height
    let fit = calc.min(1, room.height / height) * 100%
    place(top + center, scale(fit, reflow: true, block(height: height, breakable: false, sheet)))
  })
} else { body }
