// Sends a form's answers to the server as they are typed. Nothing is put in the browser's storage.

const PAUSE = 1000, LONGEST_WAIT = 10_000, RETRY = 5000; // Milliseconds.
const MOST_WHILE_LEAVING = 60_000; // Bytes. A browser sends no more for a page that it is closing.

function autosave(ticket) {
  const form = ticket.form, step = form.elements.draft_step;
  const status = Object.assign(document.createElement("span"), { className: "draft-status hint" });
  const warning = Object.assign(document.createElement("div"), { className: "draft-warning", role: "alert" });
  (form.querySelector(".actions") ?? form).append(status);
  form.append(warning);

  const answers = () => [...new FormData(form)].filter(([, value]) => typeof value === "string");
  const body = () => new URLSearchParams(answers());
  const typed = () => JSON.stringify(answers().filter(([name]) => name !== step.name));
  const asDrawn = "blank" in ticket.dataset ? typed() : null;
  let kept = (step.value = Number(step.value)), timer, waitingSince, hasFailed = false;
  const isKept = () => kept >= Number(step.value);
  const canOutlivePage = () => body().toString().length < MOST_WHILE_LEAVING;

  function warn(text) {
    if (warning.textContent !== text) warning.textContent = text;
  }

  async function send({ isRetry = false } = {}) {
    clearTimeout(timer);
    waitingSince = undefined;
    if (isKept()) return;
    const sent = Number(step.value), isBlank = typed() === asDrawn;
    // Only typing shows that someone is there, so a retry does not put off the time-out.
    const query = [!isRetry && "typing", isBlank && "blank"].filter(Boolean).join("&");
    try {
      const options = { method: "POST", body: body(), keepalive: document.hidden && canOutlivePage() };
      const response = await fetch(`${ticket.dataset.autosave}?${query}`, options);
      const { problem, signed_in } = await response.json();
      hasFailed = Boolean(problem);
      if (problem) return warn(`No draft is being kept. ${problem}`);
      warn(signed_in ? "" : "You have been signed out. Your draft is still kept, and you will be asked to sign in when you save.");
      if (response.status === 200) kept = Math.max(kept, sent);
      if (isKept()) status.textContent = isBlank ? "" : "Draft kept";
    } catch {
      hasFailed = true;
      warn("Your latest changes have not reached the server. Keep this page open: it will try again.");
    }
    if (!isKept() && waitingSince === undefined) {
      clearTimeout(timer);
      timer = setTimeout(send, RETRY, { isRetry: true });
    }
  }

  form.addEventListener("input", () => {
    step.value = Number(step.value) + 1;
    status.textContent = "Keeping a draft…";
    waitingSince ??= performance.now();
    clearTimeout(timer);
    timer = setTimeout(send, Math.min(PAUSE, waitingSince + LONGEST_WAIT - performance.now()));
  });
  form.addEventListener("submit", () => {
    kept = Number(step.value); // From here the server ends the draft, or keeps it if the save fails.
    status.textContent = "";
  });
  document.addEventListener("visibilitychange", () => document.hidden && send({ isRetry: true }));
  window.addEventListener("beforeunload", (event) => {
    if (!isKept() && (hasFailed || !canOutlivePage())) event.preventDefault();
  });
}

document.querySelectorAll("[data-autosave]").forEach(autosave);
