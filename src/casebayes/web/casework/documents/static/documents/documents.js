// The page on which a document is entered: searching its list of facts, and dropping files on it.

const form = document.getElementById("case-form");
const search = document.getElementById("fact-search");
const chooser = document.getElementById("id_file");

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const box = (fact) => fact.querySelector("[name=facts]");
const needsValue = (fact) => box(fact).checked && fact.querySelector("[data-asks=value] :is(input, select)")?.value === "";

function filter() {
  const words = fold(search.value).split(/\s+/).filter(Boolean);
  const matches = (text) => words.every((word) => fold(text).includes(word));
  const facts = [...form.querySelectorAll(".fact")];
  for (const fact of facts) fact.hidden = !matches(fact.dataset.words) && !needsValue(fact);
  for (const group of form.querySelectorAll(".fact-group")) group.hidden = !group.querySelector(".fact:not([hidden])");
  const found = words.length ? facts.filter((fact) => !fact.hidden && !box(fact).checked) : [];
  const best = found.find((fact) => matches(box(fact).labels[0].textContent)) ?? found[0];
  for (const fact of facts) fact.classList.toggle("best", fact === best);
  document.getElementById("no-match").hidden = facts.some((fact) => matches(fact.dataset.words));
}

search.addEventListener("input", (event) => {
  event.stopPropagation(); // It is no answer, so it needs no preview.
  filter();
});

search.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  const best = form.querySelector(".fact.best");
  if (best) box(best).click();
});

// The next word typed replaces the last, and the list holds still until then.
form.addEventListener("change", ({ target }) => {
  if (target.name !== "facts" || !search.value) return;
  filter();
  search.focus({ preventScroll: true });
  search.select();
});

// Enter in a box would otherwise save half a document.
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input:not([type=file])")) event.preventDefault();
});

// A repeat of a fact arrives ticked, which the preview and the draft must hear of.
document.body.addEventListener("fields-changed", () => form.dispatchEvent(new Event("input", { bubbles: true })));

function choose(files) {
  const chosen = new DataTransfer();
  for (const file of files) chosen.items.add(file);
  chooser.files = chosen.files;
}

if (chooser) {
  // Files stay chosen until the server holds them, and go with the next request or with the form.
  let sent = [];
  chooser.addEventListener("htmx:beforeRequest", () => (sent = [...chooser.files]));
  chooser.addEventListener("htmx:afterRequest", ({ detail }) => {
    if (detail.successful) choose([...chooser.files].filter((file) => !sent.includes(file)));
  });
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  document.addEventListener("dragover", (event) => hasFiles(event) && event.preventDefault());
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    choose([...chooser.files, ...event.dataTransfer.files]);
    chooser.dispatchEvent(new Event("change", { bubbles: true }));
  });
}
