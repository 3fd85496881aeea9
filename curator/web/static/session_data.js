// The session's numbers, which the server puts in the page. A row is a frame's index in the whole session.

import { one } from "./forms.js";

/**
 * @typedef {{ordinal: number, name: string, start: number, stop: number, cue: string?}} Clip
 * @typedef {{name: string, title: string, rows: number[], expected?: boolean, disqualifies?: boolean}} Mark
 * @typedef {{name: string, kind: "number" | "flag" | "text", values: any[], categories?: string[]}} Added
 *   A value is null where a frame has none. For text, it is an index in `categories`.
 * @typedef {object} SessionData
 * @property {string} stamp
 * @property {number} chunk_frames
 * @property {{width_px: number, height_px: number}?} area
 * @property {Clip[]} clips
 * @property {Record<string, (number | null)[]>} numbers
 * @property {number[]} usable
 * @property {Mark[]} marks
 * @property {Added[]} added
 * @property {{name: string, sha256: string, as_shown: boolean}[]} screens
 * @property {(number | null)[][]} shown Indices in `screens`, of screen a and of screen b.
 */

/** @type {SessionData} */
export const session = JSON.parse(one("#player-data").textContent ?? "");
export const rowCount = session.usable.length;
export const address = one("#player").dataset.address;

/** @param {number} row */
export function clipAt(row) {
  return /** @type {Clip} */ (session.clips.find((clip) => row < clip.stop));
}

/**
 * NaN where it was not measured.
 * @param {string} name
 * @param {number} row
 */
export function number(name, row) {
  return session.numbers[name][row] ?? NaN;
}
