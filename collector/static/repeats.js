// Counts how often a clip has failed, so that none is repeated for ever.

const MAX_REPEATS = 3;

/** It outlives a session, since a change of set-up carries the failing clip into the next. */
export class Repeats {
  /** Of the clip in hand, by fault. @type {Map<string, number>} */
  #failures = new Map();
  #isAfterSkip = false;

  /** Count a failure. @param {import("./clip.js").Fault} fault @returns {boolean} Whether to offer a way past it. */
  isExhaustedBy(fault) {
    // A pause is the person's own choice.
    if (fault === "tap") return false;
    const count = (this.#failures.get(fault) ?? 0) + 1;
    this.#failures.set(fault, count);
    // Someone whose every clip fails should not have to show that four times for each.
    return this.#isAfterSkip || count > MAX_REPEATS;
  }

  /** @param {{wasSkipped: boolean}} last */
  nextClip({ wasSkipped }) {
    this.#failures.clear();
    this.#isAfterSkip = wasSkipped;
  }
}
