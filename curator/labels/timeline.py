"""What the display showed at any moment of a clip."""

from collections.abc import Callable
from functools import cache, lru_cache

import cv2
import numpy as np

from gazehatch.curator.labels.parameters import LABELS, LabelParameters
from gazehatch.schemas.clip_log import DisplayLog
from gazehatch.webui_screens import thumbnails, tone

THUMBNAILS_KEPT = 1000


class ScreenBlends:
    """Thumbnails of dissolves. They are made from the screens alone, so the target cannot be in them."""

    def __init__(self, thumbnail_of: Callable[[str], np.ndarray]) -> None:
        self._thumbnail = lru_cache(THUMBNAILS_KEPT)(thumbnail_of)
        self.dissolve = cache(self._dissolve)
        # Between two dissolves, frame after frame shows the same image.
        self.png = lru_cache(1)(self._png)

    def _dissolve(self, screen_a: str, screen_b: str) -> np.ndarray:
        """Luminance (row 0) and emitted light (row 1), as the coefficients of 1, the blend and its square.

        Light is about the square of a pixel's value, so it sags in the middle of a dissolve between unlike screens.
        """
        if not screen_a:
            return np.full((2, 3), np.nan)
        a, b = (self._thumbnail(name).astype(np.float32) for name in (screen_a, screen_b))
        start, change, start_squared, cross, change_squared = tone.luminance(
            np.array([a, b - a, a * a / 255, a * (b - a) / 255, (b - a) ** 2 / 255])
        )
        return np.array([[start, change, 0], [start_squared, 2 * cross, change_squared]])

    def _png(self, screen_a: str | None, screen_b: str, blend: float) -> bytes | None:
        if not screen_a:
            return None
        pixels = thumbnails.blend(self._thumbnail(screen_a), self._thumbnail(screen_b), blend)
        return cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))[1].tobytes()


class Timeline:
    """A display log as the eye sees it. Between rows the target glides or, if it `holds`, stays where it is."""

    def __init__(
        self,
        log: DisplayLog,
        dissolve: Callable[[str, str], np.ndarray],
        parameters: LabelParameters = LABELS,
        holds: bool = False,
    ) -> None:
        self._parameters = parameters
        self.time_ms = np.array(log.time_ms)
        self.target_px = np.array([log.target_x_px, log.target_y_px], float)
        self.screen_a, self.screen_b = (
            np.array([name or None for name in names], object) for names in (log.screen_a, log.screen_b)
        )
        self.blend = np.where(self.screen_a.astype(bool), log.blend, np.nan)
        coefficients = np.array(list(map(dissolve, log.screen_a, log.screen_b)))
        self.luminance, self.light = np.polynomial.polynomial.polyval(self.blend, coefficients.T, tensor=False)
        self._luminance_per_blend = coefficients[:, 0, 1]

        steps_ms, moves_px = np.diff(self.time_ms), np.hypot(*np.diff(self.target_px))
        self._glides = np.append((moves_px <= parameters.max_glide_px_per_ms * steps_ms) & (not holds), False)
        self._jumped_at_ms = self._last_jumps_ms(moves_px, holds)
        refreshes = np.count_nonzero(steps_ms <= parameters.max_refresh_ms)
        self._lists_changes = holds and refreshes < parameters.min_refresh_share * max(len(steps_ms), 1)
        self._last_hold_ms = parameters.last_hold_ratio * steps_ms.max() if steps_ms.any() else np.inf

    def seen_at(self, arrivals_ms: np.ndarray, latency_ms: float) -> dict[str, np.ndarray]:
        """The labels of frames that arrived at these times, with NaN or None where the log does not tell."""
        moments_ms = arrivals_ms - latency_ms
        following = np.searchsorted(self.time_ms, moments_ms, side="right")
        before, after = np.clip([following - 1, following], 0, len(self.time_ms) - 1)
        step_ms = self.time_ms[after] - self.time_ms[before]
        progress = np.divide(moments_ms - self.time_ms[before], step_ms, np.zeros(len(step_ms)), where=step_ms > 0)

        # Camera and log start together, so the first frames always show a moment before the log. That is no gap.
        early_ms, late_ms = (self.time_ms[0] - arrivals_ms).clip(0), (moments_ms - self.time_ms[-1]).clip(0)
        if self._lists_changes:
            outside_ms, gap_ms = early_ms, early_ms + (late_ms - self._last_hold_ms).clip(0)
        else:
            outside_ms = np.maximum(early_ms, late_ms)
            gap_ms = step_ms + outside_ms
        known = outside_ms <= self._parameters.max_outside_log_ms
        shown = {name: _where(known, values) for name, values in self._between(before, after, progress).items()}
        return shown | self._timing(moments_ms, before, gap_ms)

    def rows(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """The labels of frames that are paired with these rows."""
        zeros = np.zeros(len(rows))
        return self._between(rows, rows, zeros) | self._timing(self.time_ms[rows], rows, zeros)

    def _between(self, before: np.ndarray, after: np.ndarray, progress: np.ndarray) -> dict[str, np.ndarray]:
        move_px = self.target_px[:, after] - self.target_px[:, before]
        x_px, y_px = self.target_px[:, before] + np.where(self._glides[before], move_px * progress, 0)
        screen_a, screen_b, blend = self.screen_a[before], self.screen_b[before], self.blend[before]
        same_dissolve = (self.screen_a[after] == screen_a) & (self.screen_b[after] == screen_b)
        # The row after a dissolve's last shows its second screen as the first of the next pair.
        ends = (blend > 0.5) & (self.screen_a[after] == screen_b) & (self.blend[after] == 0)
        faded = np.select([same_dissolve, ends], [self.blend[after] - blend, 1 - blend]) * progress
        return {
            "target_x_px": x_px,
            "target_y_px": y_px,
            "screen_a": screen_a,
            "screen_b": screen_b,
            "blend": blend + faded,
            "screen_luminance": self.luminance[before] + self._luminance_per_blend[before] * faded,
        }

    def _timing(self, moments_ms: np.ndarray, rows: np.ndarray, gap_ms: np.ndarray) -> dict[str, np.ndarray]:
        return {
            "clip_time_ms": moments_ms - self.time_ms[0],
            "refresh_gap_ms": gap_ms,
            "target_age_ms": moments_ms - self._jumped_at_ms[rows],
        }

    def _last_jumps_ms(self, moves_px: np.ndarray, holds: bool) -> np.ndarray:
        """For each row, when the target last jumped or appeared. NaN until it has."""
        least_px = self._parameters.min_jump_px if holds else self._parameters.min_path_jump_px
        jumps = ~self._glides[:-1] & (moves_px >= least_px)
        if not holds:  # Several in a row are a fast path.
            jumps &= ~np.r_[False, jumps][:-1] & ~np.r_[jumps, False][1:]
        is_drawn = np.isfinite(self.target_px).all(axis=0)
        jumps |= is_drawn[1:] & ~is_drawn[:-1]
        # A clip with one marker starts when the person is ready. The first of several is as sudden as the rest.
        onsets = np.r_[holds and jumps.any(), jumps]
        return np.fmax.accumulate(np.where(onsets, self.time_ms, np.nan))


def _where(known: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(known, values, np.array(None if values.dtype == object else np.nan))
