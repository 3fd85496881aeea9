// The playhead. A frame is drawn only once all its images are there, so what is shown for frame N is frame N.

import { isTyping, one } from "./forms.js";
import { fetchAround, imagesAt, screenImage } from "./frame_store.js";
import { decidingButtons, hold, noteIntent, playerIsReady } from "./holding.js";
import { pointFormsAt } from "./part_form.js";
import { clipAt, number, rowCount, session } from "./session_data.js";
import { drawTimeline } from "./timeline.js";
import { drawFrame } from "./viewer.js";

const LONGEST_FRAME_MS = 200;
const REST_MS = 120;
const SCREENS_AHEAD_ROWS = 10;
const [timeline, track] = [one("#timeline"), one("#timeline .track")];
/** @type {HTMLButtonElement} */
const dropButton = one("#drop-selection");
const partButtons = decidingButtons.filter((button) => button.form?.id === "part");
const everything = { start: 0, stop: rowCount };

let view = everything;
let wanted = 0;
/** @type {{row: number, images: import("./frame_store.js").Images}?} */
let shown = null;
/** @type {number[]?} The rows where the selection began and ended. */
let selection = null;
/** @type {number?} Where a selection begins that is to end at the next frame drawn. */
let anchor = null;
let loading = false;
/** @type {symbol?} */
let playing = null;
let restTimer = 0;

/** @param {string} selector */
const isOn = (selector) => one(selector).ariaPressed === "true";
/** @param {number} row */
const percent = (row) => `${(100 * (row - view.start)) / (view.stop - view.start)}%`;

function redraw() {
  if (!shown) return;
  const { row, images } = shown;
  drawFrame(row, images, isOn("#overlays"));
  const fitting = isOn("#zoom") ? clipAt(row) : everything;
  if (fitting !== view) drawTimeline((view = fitting));
  timeline.ariaValueNow = `${row}`;
  one(".playhead", track).style.translate = percent(row + 0.5);
  const range = selection && [Math.min(...selection), Math.max(...selection)];
  const band = one(".selected", track);
  band.hidden = dropButton.disabled = !range;
  if (range) Object.assign(band.style, { left: percent(range[0]), right: `calc(100% - ${percent(range[1] + 1)})` });
  pointFormsAt(row, range);
}

/** @param {number} row */
function fetchScreens(row) {
  for (const { [row]: index } of session.shown) if (typeof index === "number") screenImage(index, redraw);
}

/**
 * While one frame loads, later wishes replace each other, so fast scrubbing never builds a backlog.
 * @param {number} row
 * @param {number?} from Selects from this row. A selection ends only at a frame that came on screen.
 */
async function seek(row, from = null) {
  const [before, isFirst] = [wanted, !shown];
  wanted = Math.max(0, Math.min(rowCount - 1, row));
  anchor = from;
  if (loading) return;
  loading = true;
  try {
    do {
      const next = wanted;
      const images = await imagesAt(next);
      for (const image of Object.values(shown?.images ?? {})) image?.close();
      shown = { row: next, images };
      if (anchor !== null) selection = [anchor, next];
      redraw();
    } while (shown.row !== wanted);
    one("#load-error").hidden = true;
    if (Math.abs(wanted - before) < session.chunk_frames) fetchAround(wanted);
    if (playing) fetchScreens(wanted + SCREENS_AHEAD_ROWS);
    clearTimeout(restTimer);
    restTimer = setTimeout(rest, REST_MS);
  } catch (error) {
    setPlaying(false);
    wanted = shown?.row ?? wanted;
    rest();
    const textContent = `The frame could not be loaded, so the player stays where it was. ${/** @type {Error} */ (error).message}`;
    Object.assign(one("#load-error"), { textContent, hidden: false });
  }
  loading = false;
  hold(partButtons, "no frame", !shown);
  if (isFirst) playerIsReady();
}

function rest() {
  fetchScreens(wanted);
  history.replaceState(null, "", `#${wanted}`);
}

/** Where a selection that Shift extends begins. */
const selectionStart = () => (loading ? anchor : null) ?? selection?.[0] ?? shown?.row ?? null;

/** @param {((row: number) => number[])?} around Gives the selection from the frame on screen. Null drops it. */
function select(around) {
  anchor = null;
  selection = around && shown && around(shown.row);
  redraw();
}

/** @param {boolean} on */
async function setPlaying(on) {
  const own = (playing = on ? Symbol() : null);
  one("#play").textContent = on ? "Pause" : "Play";
  if (on && wanted === rowCount - 1) await seek(0);
  let dueAt = performance.now();
  while (on && playing === own) {
    if (wanted === rowCount - 1) return setPlaying(false);
    const gapMs = number("time_ms", wanted + 1) - number("time_ms", wanted);
    dueAt = Math.max(dueAt + (gapMs > 0 ? Math.min(gapMs, LONGEST_FRAME_MS) : LONGEST_FRAME_MS), performance.now());
    await new Promise((resume) => setTimeout(resume, dueAt - performance.now()));
    if (playing === own) await seek(wanted + 1);
  }
}

/** Passes over the flags that every good session has. */
function nextFlagged() {
  const marks = session.marks.filter(({ expected }) => !expected);
  const row = session.usable.findIndex((_, at) => at > wanted && marks.some(({ rows }) => rows[at] && !rows[at - 1]));
  return row < 0 ? wanted : row;
}

/** @param {PointerEvent} event */
function rowUnder(event) {
  const { left, width } = track.getBoundingClientRect();
  const row = view.start + Math.floor(((event.clientX - left) / width) * (view.stop - view.start));
  return Math.max(view.start, Math.min(view.stop - 1, row));
}

track.addEventListener("pointerdown", (event) => {
  track.setPointerCapture(event.pointerId);
  setPlaying(false);
  noteIntent();
  seek(rowUnder(event), event.shiftKey ? rowUnder(event) : null);
});
track.addEventListener("pointermove", (event) => {
  if (track.hasPointerCapture(event.pointerId)) seek(rowUnder(event), event.shiftKey ? selectionStart() : null);
});

/** @type {Record<string, () => number>} By key. */
const MOVES = {
  ArrowRight: () => wanted + 1,
  ArrowLeft: () => wanted - 1,
  ".": () => clipAt(wanted).stop,
  ",": () => clipAt(wanted - 1).start,
  f: nextFlagged,
};

/**
 * @param {string} key
 * @param {boolean} selecting
 */
function move(key, selecting) {
  setPlaying(false);
  noteIntent();
  seek(MOVES[key](), selecting ? selectionStart() : null);
}

document.addEventListener("keydown", (event) => {
  if (isTyping(event)) return;
  if (event.key === "Escape") select(null);
  if (!(event.key in MOVES)) return;
  event.preventDefault();
  move(event.key, event.shiftKey);
});
for (const button of document.querySelectorAll("button")) {
  const key = button.dataset.move;
  if (key) button.addEventListener("click", (event) => move(key, event.shiftKey));
}

one("#play").addEventListener("click", () => setPlaying(!playing));
for (const toggle of ["#zoom", "#overlays"]) {
  one(toggle).addEventListener("click", () => {
    one(toggle).ariaPressed = `${!isOn(toggle)}`;
    redraw();
  });
}
one("#mark-start").addEventListener("click", () => select((row) => [row, Math.max(row, ...(selection ?? []))]));
one("#mark-end").addEventListener("click", () => select((row) => [Math.min(row, ...(selection ?? [])), row]));
dropButton.addEventListener("click", () => select(null));

/** @param {string} address */
const rowIn = (address) => Number.parseInt(address.split("#")[1]);
addEventListener("hashchange", (event) => seek(rowIn(event.newURL) || 0));
// A decision reloads the page, which must come back at this frame even if the playhead has only just moved.
addEventListener("submit", rest, { capture: true });
new ResizeObserver(() => drawTimeline(view)).observe(timeline);
seek(rowIn(location.href) >= 0 ? rowIn(location.href) : Math.max(0, session.usable.indexOf(1)));
