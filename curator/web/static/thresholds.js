// Counts what the edited thresholds would move, a batch of sessions at a time, and only then lets them be applied.

import { one, overruleButton, post, showProblem } from "./forms.js";
import { hold } from "./holding.js";

const PAUSE_MS = 400;
/** @type {HTMLFormElement} */
const form = one("#thresholds");
/** @type {HTMLButtonElement} */
const apply = one("#apply");
/** @type {HTMLProgressElement} */
const progress = one("progress", form);
const [table, verdict] = [one("table", form), one("#verdict")];
const settings = /** @type {(HTMLInputElement | HTMLSelectElement)[]} */ ([...form.querySelectorAll(".fields :is(input, select)")]);
let edition = 0;

/** @param {HTMLInputElement | HTMLSelectElement} field */
function isEdited(field) {
  return field instanceof HTMLSelectElement ? !field.selectedOptions[0].defaultSelected : field.value !== field.defaultValue;
}

/**
 * Take over the values that another curator saved, keep this one's edits on top of them, and count again.
 * @param {{resend: {seen: string[]}}} refusal
 */
function catchUp({ resend: { seen: [seen] } }) {
  one("[name=seen]", form).setAttribute("value", seen);
  const present = JSON.parse(seen);
  for (const field of settings) {
    const value = `${present[field.name] ?? ""}`;
    const shown = isEdited(field) ? field.value : value;
    if (field instanceof HTMLInputElement) field.defaultValue = value;
    else for (const option of field.options) option.defaultSelected = option.value === value;
    field.value = shown;
  }
  for (const cell of table.querySelectorAll(".now")) cell.textContent = "";
  preview();
}

/**
 * @param {string} text
 * @param {string} look
 */
function say(text, look = "soft") {
  verdict.textContent = text;
  verdict.className = look;
}

/** @param {Record<string, number>} totals */
function showMoves(totals) {
  progress.value = totals.sessions;
  for (const row of table.querySelectorAll("tr")) {
    const name = row.dataset.column;
    if (!name) continue;
    const [gained, lost] = [totals[`gained:${name}`] ?? 0, totals[`lost:${name}`] ?? 0];
    row.hidden = name !== "usable" && !gained && !lost;
    one(".gained", row).textContent = gained ? `+${gained.toLocaleString("en")}` : "0";
    one(".lost", row).textContent = lost ? `−${lost.toLocaleString("en")}` : "0";
  }
  table.hidden = false;
}

async function preview() {
  const own = ++edition;
  hold([apply, overruleButton], "uncounted", true);
  table.hidden = progress.hidden = true;
  say("Counting…");
  await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  if (own !== edition) return;
  if (!settings.some(isEdited)) {
    return say("These are the thresholds in force.");
  }
  progress.value = 0;
  progress.hidden = false;
  const fields = new FormData(form);
  /** @type {Record<string, number>} */
  const totals = {};
  let reply;
  do {
    reply = await post(form.dataset.moves ?? "", fields);
    if (own !== edition) return;
    for (const [key, count] of Object.entries(reply.moves ?? {})) totals[key] = (totals[key] ?? 0) + count;
    if (reply.moves) showMoves(totals);
    fields.set("after", reply.after);
  } while (reply.after);
  progress.hidden = true;
  if (reply.resend) {
    showProblem(reply, null);
    return catchUp(reply);
  }
  if (reply.error) return say(reply.error, "notice bad");
  const change = (totals["gained:usable"] ?? 0) - (totals["lost:usable"] ?? 0);
  const amount = `${Math.abs(change).toLocaleString("en")} ${change > 0 ? "more" : "fewer"}`;
  say(change ? `Usable frames: ${amount}.` : "The number of usable frames would stay the same.", "notice info");
  hold([apply, overruleButton], "uncounted", false);
}

// A field that was left alone is not sent, so it cannot undo what someone else saved.
form.addEventListener("formdata", ({ formData }) => {
  for (const field of settings) if (!isEdited(field)) formData.delete(field.name);
});
form.addEventListener("overtaken", (event) => catchUp(/** @type {CustomEvent} */ (event).detail));
form.addEventListener("input", preview);
form.addEventListener("reset", preview);
