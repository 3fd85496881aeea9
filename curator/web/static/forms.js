// Sends forms in the background, so that a refusal keeps what was typed, and binds the keyboard shortcuts.

/**
 * POST a form's fields. The reply is always JSON, with `error` where it failed.
 * @param {string} url
 * @param {FormData} fields
 * @returns {Promise<any>}
 */
export async function post(url, fields) {
  try {
    const response = await fetch(url, { method: "POST", body: fields, headers: { Accept: "application/json" } });
    return await response.json();
  } catch {
    return { error: "The server did not answer. Check that it is running, and try again." };
  }
}

/**
 * The element that the page is known to have.
 * @template {Element} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {T}
 */
export function one(selector, within = document) {
  return /** @type {T} */ (within.querySelector(selector));
}

/**
 * Whether a key press is meant for a field or for the browser.
 * @param {KeyboardEvent} event
 */
export function isTyping(event) {
  const fields = "textarea, select, input:not([type=checkbox], [type=radio], [type=range])";
  return event.ctrlKey || event.metaKey || event.altKey || /** @type {Element} */ (event.target).matches(fields);
}

/**
 * @param {HTMLFormElement} form
 * @param {FormData} fields
 * @param {string} url
 */
async function send(form, fields, url) {
  if (form.ariaBusy === "true") return;
  const problem = /** @type {HTMLDialogElement} */ (one("#problem"));
  problem.close();
  form.ariaBusy = "true";
  const reply = await post(url, fields);
  if (reply.location) {
    const next = new URL(reply.location, location.href);
    // Going to the same page with a fragment would only scroll.
    if (next.pathname + next.search === location.pathname + location.search) location.reload();
    else location.assign(next);
    return;
  }
  form.ariaBusy = null;
  one("p", problem).textContent = reply.error;
  one(".overrule", problem).hidden = !reply.can_overrule;
  one(".overrule button", problem).onclick = () => {
    fields.set("overrule", "yes");
    send(form, fields, url);
  };
  problem.show();
}

document.addEventListener("submit", (event) => {
  const form = /** @type {HTMLFormElement} */ (event.target);
  if (form.method !== "post" || event.defaultPrevented || form.hasAttribute("data-plain")) return;
  event.preventDefault();
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (question && !confirm(question)) return;
  send(form, new FormData(form, event.submitter), event.submitter?.getAttribute("formaction") ?? form.action);
});

document.addEventListener("keydown", (event) => {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.key === "Escape") target.blur();
  // Enter in a note would press the form's first button, and so decide by accident.
  if (event.key === "Enter" && target.matches("input[name=note]")) {
    event.preventDefault();
    target.blur();
  }
  if (isTyping(event) || event.repeat) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!(control instanceof HTMLElement)) return;
  event.preventDefault();
  if (control instanceof HTMLInputElement) control.focus();
  else control.click();
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && target.form?.method === "get") target.form.submit();
});

document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.dataset.copy) return;
  /** @type {HTMLInputElement} */
  const field = one(target.dataset.copy);
  field.select();
  await navigator.clipboard.writeText(field.value);
  target.textContent = "Copied";
});
