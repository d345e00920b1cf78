// Draws Vega-Lite specs with the expression interpreter, which needs no eval.

await import("../vendor/vega.min.js");
await import("../vendor/vega-lite.min.js");
const { expressionInterpreter } = await import("../vendor/vega-interpreter.js");

// The interpreter's own datetime() takes a lone timestamp for a year, which collapses a time axis.
vega.expressionFunction("datetime", (...parts) => new Date(...parts));

const views = new Map();

const SMALLEST_SCALE = 0.85;
const NARROWEST_PLOT = 120;

// Shrinking a chart shrinks its words. So on a narrow screen the plot gives up room or, failing that, scrolls.
export async function draw(element) {
  const chart = JSON.parse(element.dataset.chart);
  let width = await render(element, chart);
  const room = element.clientWidth;
  const fits = () => !room || room >= SMALLEST_SCALE * width;
  if (!fits()) width = await render(element, narrowed(chart, width - room));
  if (!fits()) width = await render(element, chart);
  element.style.setProperty("--legible-width", `${Math.floor(SMALLEST_SCALE * width)}px`);
  if (element.scrollWidth > element.clientWidth) element.tabIndex = 0;
  element.dataset.drawn = "";
}

function narrowed(chart, excess) {
  const stackLegend = (key, value) => (key === "legend" && value ? { ...value, columns: 1 } : value);
  const copy = JSON.parse(JSON.stringify(chart), stackLegend);
  copy.config.axisX = { ...copy.config.axisX, labelOverlap: "greedy" };
  for (const plot of copy.vconcat ?? [copy]) {
    // With autosize, the width takes in the axes and their labels.
    const least = plot.autosize ? 3 * NARROWEST_PLOT : NARROWEST_PLOT;
    if (plot.width > least) plot.width = Math.max(plot.width - excess, least);
  }
  return copy;
}

// Gives the width of the drawing.
async function render(element, chart) {
  views.get(element)?.finalize();
  const { spec } = vegaLite.compile(chart);
  const view = new vega.View(vega.parse(spec, null, { ast: true }), {
    expr: expressionInterpreter,
    renderer: "svg",
    container: element,
    hover: true,
  });
  views.set(element, view);
  await view.runAsync();
  return element.querySelector("svg")?.width.baseVal.value ?? 0;
}

document.addEventListener("htmx:beforeCleanupElement", ({ target }) => {
  views.get(target)?.finalize();
  views.delete(target);
});
