// What every page does. The content security policy allows no inline script or style.

async function enhance(root) {
  root.querySelector("[data-error-summary]")?.focus();
  const charts = [root, ...root.querySelectorAll("[data-chart]")].filter((part) => part.dataset.chart);
  if (charts.length) {
    // Vega is large, so only pages with a chart fetch it.
    const { draw } = await import("./charts.js");
    charts.forEach(draw);
  }
}

enhance(document.body);
document.addEventListener("htmx:load", (event) => event.target !== document.body && enhance(event.target));

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) document.getElementById("request-failed").hidden = true;
});
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, () => (document.getElementById("request-failed").hidden = false));
}

document.addEventListener("click", (event) => event.target.closest("[data-print]") && window.print());
document.addEventListener("click", (event) => event.target.closest("[data-back]") && history.back());
