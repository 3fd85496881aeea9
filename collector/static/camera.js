// Opens the front camera at its best, and reports each of its frames on the page's clock.

import { Problem } from "./problem.js";
import { ended } from "./steps.js";

/** @type {Record<string, string>} */
const PROBLEMS = {
  NotAllowedError: "denied",
  SecurityError: "denied",
  NotFoundError: "no_camera",
  OverconstrainedError: "no_camera",
};
const FIRST_FRAME_TIMEOUT_MS = 20_000;
const OLDEST_CAPTURE_MS = 1000;
// Reading a sensor out takes longer than this. Safari and Android call a frame's arrival its capture time.
const YOUNGEST_CAPTURE_MS = 20;
const GAPS_KEPT = 5;
const GAPS_UNTIL_OVERDUE = 3;
const LONGEST_WAIT_MS = 15_000;

/** The browser picks its nearest native mode, whichever way the device is held. @param {number} longSide */
function mode(longSide) {
  const size = { width: { ideal: longSide }, height: { ideal: (longSide * 9) / 16 } };
  return { facingMode: "user", ...size, frameRate: { ideal: 30 }, resizeMode: { exact: "none" } };
}

export class Camera {
  /** @param {HTMLVideoElement} video It must stay laid out, since a hidden one may get no frames. */
  constructor(video) {
    this.video = video;
    /** Called while the video element holds the frame. @type {(timeMs: number, isCaptureTime: boolean) => void} */
    this.onFrame = () => {};
    this.lastFrameMs = -Infinity;
    this.hasCaptureTimes = false;
    this.longSide = 3840;
    /** @type {MediaStreamTrack | null} */
    this.track = null;
    this.callback = 0;
    ended.addEventListener("abort", () => this.close());
  }

  /** Between the latest frames. @type {number[]} */
  #gapsMs = [];

  /** A time limit on frames, made longer for a camera that is merely slow. @param {number} limitMs */
  stretched(limitMs) {
    const usualGapMs = [...this.#gapsMs].sort((one, other) => one - other)[(this.#gapsMs.length - 1) >> 1] ?? 0;
    return Math.max(limitMs, Math.min(GAPS_UNTIL_OVERDUE * usualGapMs, LONGEST_WAIT_MS));
  }

  /** Also restarts a camera that has stopped. Throws a `Problem`: denied, no_camera or busy. */
  async open() {
    this.close();
    try {
      const stream = await navigator.mediaDevices.getUserMedia({ video: mode(this.longSide), audio: false });
      [this.track] = stream.getVideoTracks();
      ended.throwIfAborted();
      Object.assign(this.video, { muted: true, playsInline: true, srcObject: stream });
      await new Promise((resolve, reject) => {
        setTimeout(reject, FIRST_FRAME_TIMEOUT_MS, new Error("no frame"));
        this.#watch();
        this.video.requestVideoFrameCallback(resolve);
        this.video.play().catch(reject);
      });
    } catch (error) {
      this.close();
      throw new Problem(PROBLEMS[/** @type {Error} */ (error).name] ?? "busy");
    }
  }

  close() {
    this.video.cancelVideoFrameCallback(this.callback);
    this.track?.stop();
  }

  #watch() {
    this.callback = this.video.requestVideoFrameCallback((nowMs, { captureTime, presentationTime }) => {
      this.#watch();
      const gapMs = performance.now() - this.lastFrameMs;
      if (Number.isFinite(gapMs)) this.#gapsMs = [...this.#gapsMs, gapMs].slice(-GAPS_KEPT);
      this.lastFrameMs = performance.now();
      // Firefox has no capture time, and one from another clock is worse than none.
      this.hasCaptureTimes = Math.abs(nowMs - (captureTime ?? Infinity)) < OLDEST_CAPTURE_MS;
      const timeMs = this.hasCaptureTimes && captureTime ? captureTime : nowMs;
      this.onFrame(timeMs, this.hasCaptureTimes && presentationTime - timeMs > YOUNGEST_CAPTURE_MS);
    });
  }
}
