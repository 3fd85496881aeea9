// Keeps a button disabled until what it would decide on can have been seen, so that a second click decides nothing.

/** Longer than the slowest double click, and shorter than a look at a session. */
const SETTLE_MS = 1000;
const JUST_DECIDED = "just-decided";

/** @type {WeakMap<HTMLButtonElement, Set<string>>} */
const reasons = new WeakMap();
/** @type {WeakMap<HTMLButtonElement, number>} */
const timers = new WeakMap();

/**
 * A button is disabled for as long as any reason holds.
 * @param {HTMLButtonElement[]} buttons
 * @param {string} reason
 * @param {boolean} holds
 */
export function hold(buttons, reason, holds) {
  for (const button of buttons) {
    const own = reasons.get(button) ?? new Set();
    reasons.set(button, own);
    own[holds ? "add" : "delete"](reason);
    button.disabled = own.size > 0;
  }
}

/** @param {HTMLButtonElement[]} buttons */
export function holdBriefly(buttons) {
  hold(buttons, "settling", true);
  for (const button of buttons) {
    clearTimeout(timers.get(button));
    timers.set(button, setTimeout(() => hold([button], "settling", false), SETTLE_MS));
  }
}

/** @param {HTMLFormElement?} form */
const decides = (form) => Boolean(form?.elements.namedItem("ruling"));

/**
 * Tell the next page if it comes of a decision, since its buttons lie under the finger that made it.
 * @param {HTMLFormElement} form
 */
export function noteSaved(form) {
  if (decides(form)) sessionStorage.setItem(JUST_DECIDED, "yes");
}

export const decidingButtons = [...document.querySelectorAll("button")].filter(({ type, form }) => type === "submit" && decides(form));
let mayRepeat = sessionStorage.getItem(JUST_DECIDED) !== null;
sessionStorage.removeItem(JUST_DECIDED);

/** The player's first frame is on screen, or cannot be. */
export function playerIsReady() {
  if (mayRepeat) holdBriefly(decidingButtons);
  hold(decidingButtons, "first frame", false);
}

/** Whoever does something else first is not repeating themselves. */
export function noteIntent() {
  mayRepeat = false;
  hold(decidingButtons, "settling", false);
}

hold(decidingButtons, "first frame", document.querySelector("#player") !== null);
if (mayRepeat) holdBriefly(decidingButtons);
document.addEventListener("input", noteIntent);
