// The lanes under the player: clips, verdict, flags, eye openness, eye position against target position, and added columns.

import { one } from "./forms.js";
import { number, session } from "./session_data.js";

const GAP_PX = 3;
const [CLIPS_PX, STRIP_PX, CURVE_PX] = [17, 11, 42];
const timeline = one("#timeline");

/**
 * @typedef {{start: number, stop: number}} Span
 * @typedef {{pen: CanvasRenderingContext2D, x: (row: number) => number, view: Span, height: number}} Sheet
 * @typedef {{title: string, key?: [string, string][], height: number, draw: (sheet: Sheet) => void}} Lane
 */

/**
 * A canvas cannot resolve a colour that depends on the theme, so an element does it.
 * @param {string} name
 */
function colour(name) {
  timeline.style.color = `var(--${name})`;
  return getComputedStyle(timeline).color;
}

/** @param {Sheet} sheet */
function drawClips({ pen, x, height }) {
  pen.fillStyle = colour("soft");
  for (const { ordinal, name, cue, start, stop } of session.clips) {
    const fits = [`${ordinal} ${cue ?? name}`, `${ordinal}`].find((text) => pen.measureText(text).width + 8 < x(stop) - x(start));
    pen.fillText(fits ?? "", x(start) + 4, height / 2);
  }
}

/**
 * @param {string} title
 * @param {number[]} rows
 * @param {string} fill
 * @returns {Lane}
 */
function strip(title, rows, fill) {
  /** @param {Sheet} sheet */
  const draw = ({ pen, x, view, height }) => {
    pen.fillStyle = fill;
    for (let start = rows.indexOf(1, view.start); start >= 0 && start < view.stop; ) {
      const stop = (rows.indexOf(0, start) + 1 || rows.length + 1) - 1;
      pen.fillRect(x(start), 0, Math.max(x(stop) - x(start), 1), height);
      start = rows.indexOf(1, stop);
    }
  };
  return { title, height: STRIP_PX, draw };
}

/**
 * Curves on one scale, which leaves out the wildest values so that a blink does not flatten the rest.
 * @param {string} title
 * @param {{name: string, label: string, tone: string, width: number}[]} series
 * @param {number} leastRange
 * @returns {Lane[]}
 */
function curves(title, series, leastRange) {
  const measured = series.filter(({ name }) => session.numbers[name].some((value) => value !== null));
  const values = Float64Array.from(measured.flatMap(({ name }) => session.numbers[name].filter((value) => value !== null))).sort();
  const [low, high] = [0.005, 0.995].map((share) => values[Math.floor(share * values.length)]);
  const range = 1.15 * Math.max(high - low, leastRange);
  /** @param {Sheet} sheet */
  const draw = ({ pen, x, height }) => {
    for (const { name, tone, width } of measured) {
      Object.assign(pen, { strokeStyle: colour(tone), lineWidth: width, globalAlpha: tone === "target" ? 0.4 : 1, lineJoin: "round", lineCap: "round" });
      pen.beginPath();
      for (const { start, stop } of session.clips) {
        for (let row = start; row < stop; row++) {
          const y = height * (0.5 - (number(name, row) - (low + high) / 2) / range);
          if (row === start || Number.isNaN(number(name, row - 1))) pen.moveTo(x(row + 0.5), y);
          pen.lineTo(x(row + 0.5), y);
        }
      }
      pen.stroke();
    }
  };
  return measured.length ? [{ title, key: measured.map(({ label, tone }) => [label, tone]), height: CURVE_PX, draw }] : [];
}

/**
 * A bar a frame, over the whole range: a model's few largest errors are what its lane is for.
 * @param {string} title
 * @param {(number | null)[]} values
 * @returns {Lane}
 */
function bars(title, values) {
  const known = values.filter((value) => value !== null);
  const [low, high] = [Math.min, Math.max].map((pick) => known.reduce((best, value) => pick(best, value), known[0] ?? 0));
  const base = Math.min(low, 0) || (low < high / 2 ? 0 : low - (high - low) / 10);
  /** @param {Sheet} sheet */
  const draw = ({ pen, x, view, height }) => {
    pen.fillStyle = colour("accent");
    for (let row = view.start; row < view.stop; row++) {
      const value = values[row];
      const tall = value === null ? 0 : 1 + ((height - 1) * (value - base)) / (high - base || 1);
      pen.fillRect(x(row), height - tall, Math.max(x(row + 1) - x(row), 1), tall);
    }
  };
  return { title, key: [[`${+low.toPrecision(3)} to ${+high.toPrecision(3)}`, "soft"]], height: CURVE_PX, draw };
}

/**
 * Runs of one text, each written where it fits.
 * @param {string} title
 * @param {(number | null)[]} values
 * @param {string[]} categories
 * @returns {Lane}
 */
function texts(title, values, categories) {
  /** @param {Sheet} sheet */
  const draw = ({ pen, x, view, height }) => {
    for (let start = view.start, stop = start; start < view.stop; start = stop) {
      const index = values[start];
      while (stop < view.stop && values[stop] === index) stop++;
      if (index === null) continue;
      const text = categories[index];
      pen.fillStyle = `hsl(${210 + 137.5 * index} 60% 55% / 0.45)`;
      pen.fillRect(x(start), 0, x(stop) - x(start), height);
      pen.fillStyle = colour("ink");
      if (pen.measureText(text).width + 8 < x(stop) - x(start)) pen.fillText(text, x(start) + 4, height / 2);
    }
  };
  return { title, height: CLIPS_PX, draw };
}

/** @param {import("./session_data.js").Added} column */
function addedLane({ name, kind, values, categories }) {
  if (kind === "flag") return strip(name, values.map(Number), colour("accent"));
  return categories ? texts(name, values, categories) : bars(name, values);
}

/** @param {string} axis */
const gaze = (axis) => [
  { name: `target_${axis}_deg`, label: "target", tone: "target", width: 5 },
  { name: `eye_${axis}_deg`, label: "eyes", tone: "accent", width: 1.4 },
];
/** @type {Record<string, string>} */
const FILLS = { rejected: "#d9434c", unlabelled: "#aab2c0" };
/** @param {import("./session_data.js").Mark} mark */
const fillOf = ({ name, expected, disqualifies }) => FILLS[name] ?? (!expected ? "#e9a23b" : disqualifies ? "#aab2c0" : "#7c8698");
const openness = [
  { name: "right_openness", label: "right", tone: "ink", width: 1.1 },
  { name: "left_openness", label: "left", tone: "good", width: 1.1 },
];
/** @type {Lane[]} */
const lanes = [
  { title: "Clip", height: CLIPS_PX, draw: drawClips },
  strip("Usable", session.usable, "#2fa874"),
  ...session.marks.map((mark) => strip(mark.title, mark.rows, fillOf(mark))),
  ...curves("Eye openness", openness, 0.5),
  ...curves("Left to right", gaze("x"), 8),
  ...curves("Up and down", gaze("y"), 8),
  ...session.added.map(addedLane),
];

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Lane} lane
 * @param {number} width
 */
function label(pen, { title, key = [], height }, width) {
  // A long name loses its start, since the end tells one model's columns apart.
  let fitted = title;
  for (let cut = 1; cut < title.length && pen.measureText(fitted).width > width; cut++) fitted = `…${title.slice(cut)}`;
  pen.fillStyle = colour(key.length ? "ink" : "soft");
  pen.fillText(fitted, 0, height / 2 - (key.length ? 7 : 0));
  let left = 0;
  for (const [text, tone] of key) {
    pen.fillStyle = colour(tone);
    pen.fillText(text, left, height / 2 + 8);
    left += pen.measureText(text).width + 8;
  }
}

/** @param {Span} view */
export function drawTimeline(view) {
  /** @type {HTMLCanvasElement} */
  const canvas = one("canvas", timeline);
  const [width, left] = [timeline.clientWidth, one(".track", timeline).offsetLeft];
  const fullHeight = lanes.reduce((sum, lane) => sum + lane.height + GAP_PX, 0);
  Object.assign(canvas, { width: width * devicePixelRatio, height: fullHeight * devicePixelRatio });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: `11.5px ${getComputedStyle(timeline).fontFamily}`, textBaseline: "middle" });
  /** @param {number} row */
  const x = (row) => left + ((width - left) * (row - view.start)) / (view.stop - view.start);
  for (const lane of lanes) {
    const { height } = lane;
    label(pen, lane, left - 4);
    pen.save();
    pen.beginPath();
    pen.rect(left, 0, width - left, height);
    pen.clip();
    pen.fillStyle = colour("page");
    pen.fill();
    lane.draw({ pen, x, view, height });
    pen.fillStyle = colour("edge");
    for (const { start } of session.clips.slice(1)) pen.fillRect(x(start), 0, 1, height);
    pen.restore();
    pen.translate(0, height + GAP_PX);
  }
}
