// Keeps what was typed into forms marked `data-remember` for as long as the tab is open, so that it is still there
// when a job has failed. A password or a token is never kept.

/** @typedef {HTMLInputElement | HTMLSelectElement} Field */

/** @returns {[string, Field][]} Each field, with its key in the tab's storage. */
function fields() {
  /** @type {NodeListOf<Field>} */
  const all = document.querySelectorAll("[data-remember] :is(select, input:not([type=password], [type=hidden]))");
  return [...all].map((field) => {
    const name = field.type === "checkbox" ? `${field.name}=${field.value}` : field.name;
    return [`${location.pathname} ${field.form?.dataset.remember} ${name}`, field];
  });
}

/**
 * @param {Field} field
 * @returns {field is HTMLInputElement}
 */
const isBox = (field) => field.type === "checkbox";

function restore() {
  for (const [key, field] of fields()) {
    const kept = sessionStorage.getItem(key);
    if (kept === null) continue;
    if (isBox(field)) field.checked = kept === "true";
    else if (field.tagName === "INPUT" || field.querySelector(`[value="${CSS.escape(kept)}"]`)) field.value = kept;
    if (kept && kept !== "false") field.closest("details")?.setAttribute("open", "");
  }
}

/** A version that has been built is used up, so its field goes back to what the page proposes. */
function dropTaken() {
  for (const [key, field] of fields()) {
    const isTaken = field.dataset.taken?.split(" ").includes(field.value.trim().replace(/^v/, ""));
    if (!isTaken || field === document.activeElement) continue;
    field.value = field.getAttribute("value") ?? "";
    sessionStorage.removeItem(key);
  }
}

document.addEventListener("input", ({ target }) => {
  for (const [key, field] of fields()) {
    if (field === target) sessionStorage.setItem(key, String(isBox(field) ? field.checked : field.value));
  }
});
document.addEventListener("refreshed", dropTaken, { capture: true });
restore();
dropTaken();
