// Draws Vega-Lite specs with the expression interpreter, which needs no eval.

await import("../vendor/vega.min.js");
await import("../vendor/vega-lite.min.js");
const { expressionInterpreter } = await import("../vendor/vega-interpreter.js");

// The interpreter's own datetime() takes a lone timestamp for a year, which collapses a time axis.
vega.expressionFunction("datetime", (...parts) => new Date(...parts));

const views = new Map();

export async function draw(element) {
  views.get(element)?.finalize();
  const { spec } = vegaLite.compile(JSON.parse(element.dataset.chart));
  const view = new vega.View(vega.parse(spec, null, { ast: true }), {
    expr: expressionInterpreter,
    renderer: "svg",
    container: element,
    hover: true,
  });
  views.set(element, view);
  await view.runAsync();
  element.dataset.drawn = "";
}

document.addEventListener("htmx:beforeCleanupElement", ({ target }) => {
  views.get(target)?.finalize();
  views.delete(target);
});
