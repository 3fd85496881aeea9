// Draws one frame: face, eyes, heatmaps, screen and readings, all in one go.

import { one } from "./forms.js";
import { loadedScreen } from "./frame_store.js";
import { clipAt, number, session } from "./session_data.js";

const CROP_WIDTH_IN_IRIS_RADII = 5.6;
const SCREEN_LONG_SIDE_PX = 560;
const player = one("#player");
const [IRIS, REFLECTION, TARGET] = ["iris", "reflection", "target"].map((name) =>
  getComputedStyle(player).getPropertyValue(`--${name}`),
);

/**
 * Clear a view and fit the image into it, or say that there is none.
 * @param {string} name
 * @param {ImageBitmap | undefined} image
 * @param {string} absence
 */
function paint(name, image, absence = "") {
  /** @type {HTMLCanvasElement} */
  const canvas = one(`[data-view=${name}]`, player);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.reset();
  if (image) {
    // Only the face varies in shape.
    const fit = canvas.width / Math.max(image.width, image.height);
    const [width, height] = name === "face" ? [fit * image.width, fit * image.height] : [canvas.width, canvas.height];
    pen.drawImage(image, (canvas.width - width) / 2, (canvas.height - height) / 2, width, height);
  } else {
    Object.assign(pen, { fillStyle: "#9ba4b4", textAlign: "center", font: `${canvas.width / 18}px system-ui` });
    pen.fillText(absence, canvas.width / 2, canvas.height / 2);
  }
  return pen;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} colour
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 */
function ring(pen, colour, x, y, radius) {
  pen.strokeStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.stroke();
}

/**
 * A crop is centred on the iris. A canvas draws nothing at NaN, so what was not found gets no mark.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} side
 * @param {number} row
 */
function markEye(pen, side, row) {
  const radius = number(`${side}_iris_radius`, row) > 0 ? pen.canvas.width / CROP_WIDTH_IN_IRIS_RADII : NaN;
  const [x, y, width, height] = ["x", "y", "width", "height"].map((part) => radius * number(`${side}_reflection_${part}`, row));
  pen.translate(pen.canvas.width / 2, pen.canvas.height / 2);
  pen.lineWidth = 2;
  ring(pen, IRIS, 0, 0, radius);
  pen.strokeStyle = REFLECTION;
  pen.strokeRect(x - width / 2, y - height / 2, width, height);
}

/**
 * The frame's own blurred thumbnail stands in until both sharp screens have loaded.
 * @param {number} row
 * @param {ImageBitmap | undefined} thumbnail
 * @param {{width_px: number, height_px: number}} area
 */
function drawScreen(row, thumbnail, area) {
  const scale = SCREEN_LONG_SIDE_PX / Math.max(area.width_px, area.height_px);
  const [width, height] = [Math.round(scale * area.width_px), Math.round(scale * area.height_px)];
  const canvas = one("[data-view=screen]", player);
  if (canvas.getAttribute("width") !== `${width}`) Object.assign(canvas, { width, height });
  const pen = paint("screen", thumbnail, "Not logged");
  const layers = session.shown.map(({ [row]: index }) => ({
    image: index === null ? null : loadedScreen(index),
    fills: index !== null && session.screens[index].as_shown,
  }));
  for (const { image, fills } of layers.every((layer) => layer.image) ? layers : []) {
    if (!image) continue;
    const cover = Math.max(width / image.width, height / image.height);
    const [across, down] = fills ? [width, height] : [cover * image.width, cover * image.height];
    pen.drawImage(image, (width - across) / 2, 0, across, down);
    pen.globalAlpha = number("blend", row);
  }
  const [x, y] = [scale * number("target_x_px", row), scale * number("target_y_px", row)];
  pen.globalAlpha = 1;
  for (const [colour, lineWidth] of [["#fff", 10], [TARGET, 6]]) {
    Object.assign(pen, { lineWidth });
    ring(pen, `${colour}`, x, y, 14);
  }
}

/** @param {number} row */
function writeReadings(row) {
  const verdict = session.usable[row] ? ["Usable", "good"] : ["Not usable", "bad"];
  const raised = session.marks.filter((mark) => mark.rows[row]).map((mark) => [mark.title, mark.name === "accepted" ? "good" : "warn"]);
  const badges = [verdict, ...raised].map(([textContent, tone]) =>
    Object.assign(document.createElement("span"), { textContent, className: `badge ${tone}` }),
  );
  one("#frame-flags").replaceChildren(...badges);
  const clip = clipAt(row);
  /** @type {(name: string, digits?: number) => string} */
  const read = (name, digits = 0) => number(name, row).toFixed(digits);
  const readings = [
    `Openness ${read("right_openness", 2)}, ${read("left_openness", 2)}`,
    `${(number("distance_mm", row) / 10).toFixed(0)} cm away`,
    `Target ${read("target_x_px")}, ${read("target_y_px")} px`,
  ].filter((reading) => !reading.includes("NaN"));
  const added = session.added.filter(({ values }) => values[row] !== null)
    .map(({ name, values, categories }) => `${name} ${categories?.[values[row]] ?? values[row]}`);
  one("#frame-numbers").textContent = [...(clip.cue ? [`Cue: ${clip.cue}`] : []), ...readings, ...added].join(" · ");
  const seconds = ((number("time_ms", row) - number("time_ms", clip.start)) / 1000).toFixed(2);
  one("#position").textContent = `Clip ${clip.ordinal} (${clip.name}) · frame ${row - clip.start} · ${seconds} s`;
}

/**
 * @param {number} row
 * @param {import("./frame_store.js").Images} images
 * @param {boolean} withMarks
 */
export function drawFrame(row, images, withMarks) {
  paint("face", images.face, "The face is erased");
  for (const side of ["left", "right"]) {
    const pen = paint(`${side}_eye`, images[`${side}_eye`], "No eye was found");
    if (withMarks) markEye(pen, side, row);
    if (session.area) paint(`${side}_heatmap`, images[`${side}_heatmap`]);
  }
  if (session.area) drawScreen(row, images.screen_thumbnail, session.area);
  writeReadings(row);
  player.dataset.row = `${row}`;
}
