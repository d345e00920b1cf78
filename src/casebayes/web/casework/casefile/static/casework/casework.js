// "Same event and origin" copies an earlier report's origin and date, so that the two count once.
document.addEventListener("click", ({ target }) => {
  const earlier = target.closest("[data-origin]")?.dataset;
  if (!earlier) return;
  const { elements } = document.getElementById("case-form");
  const [origin, date] = ["origin", "date"].map((name) => elements[(earlier.prefix ?? "") + name]);
  origin.closest("[hidden]")?.removeAttribute("hidden");
  origin.value = earlier.origin;
  date.value = earlier.date;
  origin.dispatchEvent(new Event("input", { bubbles: true }));
  origin.focus();
});

// Pressing Enter in a what-if would otherwise load the page afresh.
document.addEventListener("submit", (event) => event.target.matches("[data-unsaved]") && event.preventDefault());

document.addEventListener("click", ({ target }) => {
  for (const menu of document.querySelectorAll(".case-menu[open]")) menu.open = menu.contains(target);
});
