// Picking rows or tiles for a decision on all of them: by box, by shift-click, or with J, K and X.

import { isTyping, one } from "./forms.js";

/** @type {HTMLFormElement} */
const form = one("form[data-selection]");
const boxes = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[data-item] input[type=checkbox]")]);
/** @type {HTMLInputElement} */
const all = one("[data-all]", form);
const [positionKey, tickedKey] = [`position:${location.href}`, `ticked:${location.href}`];
let current = -1;

function showCount() {
  const count = boxes.filter((box) => box.checked).length;
  one("[data-count]", form).textContent = `${count} selected`;
  one(".selection-bar", form).classList.toggle("idle", count === 0);
  all.checked = count === boxes.length;
  all.indeterminate = count > 0 && !all.checked;
}

/**
 * Only keys scroll. Under a pointer, the row would move between the press and the release, and lose the click.
 * @param {number} index
 */
function moveTo(index) {
  current = Math.max(0, Math.min(boxes.length - 1, index));
  boxes[current].focus();
  boxes[current].closest("[data-item]")?.scrollIntoView({ block: "nearest" });
}

all.addEventListener("change", () => {
  for (const box of boxes) box.checked = all.checked;
  showCount();
});

boxes.forEach((box, index) => {
  box.addEventListener("click", (event) => {
    if (event.shiftKey && current >= 0) {
      for (const between of boxes.slice(Math.min(current, index), Math.max(current, index))) between.checked = box.checked;
    }
    current = index;
    showCount();
  });
});

// With nothing ticked, A and R decide on the item that has the focus.
form.addEventListener("submit", (event) => {
  if (!boxes.some((box) => box.checked) && boxes[current] === document.activeElement) boxes[current].click();
  const first = boxes.findIndex((box) => box.checked);
  if (first < 0) event.preventDefault();
  else sessionStorage.setItem(positionKey, `${first}`);
});

// A warning names sessions by ID, so it also marks the items that it is about: those whose target has to change.
form.addEventListener("overtaken", (event) => {
  const { target } = /** @type {CustomEvent} */ (event).detail.resend;
  for (const box of boxes) box.closest("[data-item]")?.classList.toggle("overtaken", box.checked && !target.includes(box.value));
});

document.addEventListener("keydown", (event) => {
  if (isTyping(event)) return;
  const step = { j: 1, n: 1, k: -1 }[event.key];
  if (step) {
    moveTo(current + step);
  } else if (event.key === "x") {
    boxes[current]?.click();
  } else if (event.key === "Enter" && event.target === boxes[current]) {
    event.preventDefault();
    one("a", boxes[current].closest("[data-item]") ?? form).click();
  }
});

// Ticks outlast a look at an item. A value counts its session's decisions, so what was decided meanwhile is unticked.
addEventListener("pagehide", () => {
  sessionStorage.setItem(tickedKey, boxes.flatMap((box) => (box.checked ? [box.value] : [])).join("\n"));
});
const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
const ticked = arrival.type === "navigate" ? [] : (sessionStorage.getItem(tickedKey)?.split("\n") ?? []);
for (const box of boxes) box.checked ||= ticked.includes(box.value);

// After a decision, go on from the same position.
const position = sessionStorage.getItem(positionKey);
if (position !== null) {
  sessionStorage.removeItem(positionKey);
  moveTo(Number(position));
}
showCount();
