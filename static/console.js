// Conveniences only: every page works without this file.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const { frame } = document.body.dataset;
const cookie = `time_zone=${encodeURIComponent(zone)}; max-age=31536000`;
document.cookie = frame
  ? `framed_${cookie}; path=${frame}; samesite=none; secure; partitioned`
  : `${cookie}; path=/; samesite=lax`;

// In a frame, a link signs in at once. Where no cookie can be kept, its page offers a new window.
const entrance = document.querySelector("[data-at-once]");
if (entrance) {
  entrance.hidden = true;
  if (document.cookie.includes("framed_time_zone=")) entrance.submit();
}

// A form that opens in a row closes any other.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!detail.shouldSwap || !detail.target.matches(".slot")) return;
  for (const slot of document.querySelectorAll(".slot")) slot.replaceChildren();
});
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target.matches(".slot")) target.parentElement.scrollIntoView({ block: "nearest" });
});
document.addEventListener("click", (event) => {
  const slot = event.target.closest?.(".slot [data-cancel]")?.closest(".slot");
  if (!slot) return;
  event.preventDefault();
  slot.replaceChildren();
  slot.parentElement.querySelector(".row-title").focus();
});

document.addEventListener("change", ({ target }) => {
  const all = target.form?.querySelector("[data-select-all]");
  if (!all) return;
  const boxes = [...target.form.elements].filter((each) => each.matches("[type=checkbox][name=id]"));
  if (target === all) {
    for (const box of boxes) box.checked = all.checked;
  }
  all.checked = boxes.every((box) => box.checked);
  all.indeterminate = !all.checked && boxes.some((box) => box.checked);
});

// Keyboard triage. The keys work only while the focus is in the list, and none decides by itself.
document.addEventListener("keydown", (event) => {
  const row = event.target.closest?.("[data-triage] .row");
  if (!row || event.ctrlKey || event.metaKey || event.altKey) return;
  const form = row.closest("form");
  const box = row.querySelector("[name=id]");
  const move = (to) => to?.querySelector(".row-title").focus();
  const goTo = (selector) => {
    if (box && !form.querySelector("[name=id]:checked")) box.click();
    form.querySelector(selector)?.focus();
  };
  const act = {
    j: () => move(row.nextElementSibling),
    k: () => move(row.previousElementSibling),
    x: () => box?.click(),
    r: () => goTo("[value=release]"),
    d: () => goTo("[name=reason]"),
  }[event.key];
  if (!act) return;
  event.preventDefault();
  act();
});

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset?.copy) return;
  const shown = target.previousElementSibling;
  // Without HTTPS there is no clipboard to write to, so it is left selected.
  if (shown.select) shown.select();
  else getSelection().selectAllChildren(shown);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(shown.value ?? shown.textContent);
  target.textContent = target.dataset.copy;
});

// htmx ignores a failed request, which would look like success.
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, () => {
    const messages = document.getElementById("messages");
    const notice = document.createElement("p");
    notice.className = "notice notice-error";
    notice.textContent = messages.dataset.failure;
    messages.replaceChildren(notice);
    notice.scrollIntoView({ block: "nearest" });
  });
}

// A form that came back with errors is the answer to a POST, which Back could not show again.
if (document.querySelector("form[method=post]:not([action])")) history.replaceState(history.state, "");

// The list beside an item starts at its top, and the open row may be far down.
const openRow = document.querySelector(".row-open");
if (openRow) openRow.parentElement.scrollTop = openRow.offsetTop - openRow.parentElement.offsetTop - 80;

// Going back must not show a memory that has since been deleted.
window.addEventListener("pageshow", (event) => event.persisted && location.reload());
