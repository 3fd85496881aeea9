// Keeps the forms under the player pointed at the frame, range or clip that is in view.

import { one } from "./forms.js";
import { clipAt, number, session } from "./session_data.js";

/** @type {HTMLFormElement} */
const form = one("#part");
/** @type {HTMLSelectElement} */
const scope = one("#scope");
const whole = JSON.parse(form.dataset.target ?? "");
let [current, first, last] = [0, 0, 0];

/** A decision stays within one clip, so a range over several becomes one for each. */
function targets() {
  if (scope.value === "session") return [whole];
  if (scope.value === "clip") return [{ ...whole, clip_ordinal: clipAt(current).ordinal }];
  return session.clips
    .filter(({ start, stop }) => start <= last && first < stop)
    .map(({ ordinal, start, stop }) => ({
      ...whole,
      clip_ordinal: ordinal,
      first_frame: Math.max(first, start) - start,
      last_frame: Math.min(last, stop - 1) - start,
    }));
}

form.addEventListener("submit", () => {
  const fields = targets().map((target) =>
    Object.assign(document.createElement("input"), { type: "hidden", name: "target", value: JSON.stringify(target) }),
  );
  one("#part-targets").replaceChildren(...fields);
});

/**
 * @param {number} row The frame that is shown.
 * @param {number[]?} range The rows at the ends of the selection, in order.
 */
export function pointFormsAt(row, range) {
  current = row;
  [first, last] = range ?? [row, row];
  const text = range ? `${last - first + 1} selected ${last > first ? "frames" : "frame"}` : "this frame";
  if (scope.options[0].text !== text) Object.assign(scope.options[0], { text, selected: true });

  const index = session.shown[number("blend", row) > 0.5 ? 1 : 0][row];
  const screen = index === null || session.screens[index].as_shown ? null : session.screens[index];
  one("#block").hidden = !screen;
  one("#block [name=sha256]").setAttribute("value", screen?.sha256 ?? "");
}
