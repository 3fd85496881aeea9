// Sends forms in the background, so that a refusal keeps what was typed, and binds the keyboard shortcuts.

import { decidingButtons, holdBriefly, noteIntent, noteSaved } from "./holding.js";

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
  const target = /** @type {Element} */ (event.target);
  if (event.ctrlKey || event.metaKey || event.altKey) return true;
  if (target instanceof HTMLSelectElement && target.closest("[data-passes-keys]")) {
    // The list keeps only the keys that choose from it.
    const initials = [...target.options].map(({ text }) => text[0].toLowerCase());
    return ["ArrowUp", "ArrowDown", ...initials].includes(event.key);
  }
  return target.matches("textarea, select, input:not([type=checkbox], [type=radio], [type=range])");
}

const problem = /** @type {HTMLDialogElement} */ (one("#problem"));
/** @type {HTMLButtonElement} */
export const overruleButton = one(".overrule button", problem);

/**
 * Show a refusal, with each change by another curator that caused it.
 * @param {{error: string, headline?: string, changes?: string[]}} reply
 * @param {(() => void)?} overrule What saving anyway does, if it is offered.
 */
export function showProblem({ error, headline, changes = [] }, overrule) {
  one("p", problem).textContent = headline ?? error;
  one("ul", problem).replaceChildren(...changes.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  one(".overrule", problem).hidden = !overrule;
  overruleButton.onclick = overrule;
  holdBriefly([overruleButton]);
  problem.show();
}

/**
 * @param {HTMLFormElement} form
 * @param {FormData} fields
 * @param {string} url
 */
async function send(form, fields, url) {
  if (form.ariaBusy === "true") return;
  problem.close();
  form.ariaBusy = "true";
  const reply = await post(url, fields);
  if (reply.location) {
    noteSaved(form);
    const next = new URL(reply.location, location.href);
    // Going to the same page with a fragment would only scroll.
    if (next.pathname + next.search === location.pathname + location.search) location.reload();
    else location.assign(next);
    return;
  }
  form.ariaBusy = null;
  // `resend` says that the changes in this warning were seen, so a later one is warned of in its turn.
  const overrule = () => {
    for (const [name, values] of Object.entries(reply.resend)) {
      fields.delete(name);
      for (const value of values) fields.append(name, value);
    }
    if (fields.has("note")) fields.set("note", new FormData(form).get("note") ?? "");
    send(form, fields, url);
  };
  showProblem(reply, reply.resend ? overrule : null);
  if (reply.resend) form.dispatchEvent(new CustomEvent("overtaken", { detail: reply }));
}

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement && target.name === "note")) {
    // Saving anyway would save the form as it was.
    if (overruleButton.onclick) problem.close();
    return;
  }
  // A page has one note, however many of its forms have a box for it.
  for (const box of document.querySelectorAll("input")) if (box.name === "note" && box !== target) box.value = target.value;
});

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
  if (!decidingButtons.some((button) => button === control)) noteIntent();
  if (!(control instanceof HTMLElement)) return;
  event.preventDefault();
  if (control instanceof HTMLInputElement) control.focus();
  else control.click();
});

// Going back shows the present. A browser would refill fields by position, and so tick whatever has moved there.
for (const form of document.forms) if (!form.hasAttribute("data-plain")) form.autocomplete = "off";
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

let lastInput = "";
for (const kind of ["keydown", "pointerdown"]) document.addEventListener(kind, () => (lastInput = kind), { capture: true });

document.addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLSelectElement)) return;
  if (target.form?.method === "get") target.form.submit();
  else if (lastInput !== "keydown" && target.closest("[data-passes-keys]")) target.blur();
});

document.addEventListener("click", async ({ target }) => {
  if (!(target instanceof HTMLElement) || !target.dataset.copy) return;
  /** @type {HTMLInputElement} */
  const field = one(target.dataset.copy);
  field.select();
  await navigator.clipboard.writeText(field.value);
  target.textContent = "Copied";
});
