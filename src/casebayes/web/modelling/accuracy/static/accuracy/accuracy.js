// Shows the questions that go with the choices made. The server ignores the rest.
document.addEventListener("input", ({ target: { form } }) => {
  for (const question of form?.querySelectorAll("[data-when]") ?? []) {
    const conditions = Object.entries(JSON.parse(question.dataset.when));
    question.hidden = !conditions.every(([name, values]) => values.includes(form.elements[name].value));
  }
});

// Another file or sheet has other columns to choose from.
document.addEventListener("change", ({ target }) => {
  if (target.name === "file") target.form.elements.sheet?.remove();
  if (["file", "sheet"].includes(target.name)) htmx.trigger(target.form, "reread");
});

// An answer replaces the messages but not the boxes, so their state is brought into line here.
document.addEventListener("htmx:afterSettle", () => {
  for (const messages of document.querySelectorAll(".workbench .field-error")) {
    const box = document.getElementById(messages.id.replace(/_error$/, ""));
    box?.setAttribute("aria-invalid", messages.childElementCount > 0);
    box?.setAttribute("aria-errormessage", messages.id);
  }
});
