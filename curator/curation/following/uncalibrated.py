"""Glances away and paths that were not followed, by the gains of an average eye, with nothing fitted to the session.

Directions are complex numbers of degrees. Nobody is calibrated, so only gross errors can be told.
"""

from typing import NamedTuple

import numpy as np

from gazehatch.curator.curation.check import Frames, quantile
from gazehatch.curator.curation.following.assessment import Assessment
from gazehatch.curator.curation.following.samples import FLAG, direction, head_turn, turn_error_deg, unfit_frames
from gazehatch.curator.geometry.eye import EYE

MIN_FRAMES = 8
"""Fewer give no stable median or gain for a path."""
GLANCE_FRAMES = 3
"""A shorter run off the target is taken for noise."""
INDEPENDENT_EVERY_FRAMES = 5
"""Errors of neighbouring frames are correlated, which widens a gain's variance by this factor."""
MAX_EYE_OFFSET_DEG = 3.5
"""Between an eye's axis and its line of sight, once the two eyes are averaged."""
MESH_GLANCE_SHARE = 0.5
"""The mesh must go this share of the limit the same way. If not, it is no glance but a hard frame, worth keeping."""
MARKER_SLACK = 2
"""All markers of a grid are judged as one path, and the head moves more over that time."""

Gain = tuple[float, float]
"""The share of the target's movement that the eyes made, and the variance of that estimate."""


class Cue(NamedTuple):
    """An uncalibrated estimate of gaze, and how far it can be trusted."""

    name: str
    drift_deg: float
    """How far it wanders within a path while the eyes keep still."""
    gain_errors: tuple[float, float]
    """How much of a true movement it may miss or add, across and up."""

    def doubt(self, movement: np.ndarray | complex) -> np.ndarray:
        return self.gain_errors[0] * np.abs(movement.real) + 1j * self.gain_errors[1] * np.abs(movement.imag)

    def unexplained_deg(self, missed: np.ndarray | complex, movement: np.ndarray | complex) -> np.ndarray:
        """The part of a miss that a wrong gain cannot account for."""
        left = np.abs(missed.real) + 1j * np.abs(missed.imag) - self.doubt(movement)
        return np.hypot(np.maximum(left.real, 0), np.maximum(left.imag, 0))


CORNERS = Cue("corner", drift_deg=1.5, gain_errors=(0.4, 1.0))
"""In a real webcam's small image, the corners rise and sink with the iris."""
REFLECTION = Cue("reflection", drift_deg=0.3, gain_errors=(0.2, 0.2))


def stray_frames(frames: Frames, own: Assessment, max_offset_deg: float, min_gain: float) -> np.ndarray:
    """Stills are left out: three in a row are no glance, and the head may be anywhere in each."""
    near_blink = np.convolve(frames["blink"], np.ones(3))[1:-1] > 0
    unfit = near_blink | unfit_frames(frames) | (frames["still"] == 1)
    target = np.where(unfit, np.nan, own.target_scale * _direction(frames, "target"))
    misses = {cue: _direction(frames, f"{cue.name}_gaze") - target for cue in (CORNERS, REFLECTION)}
    by_mesh = _direction(frames, "mesh_gaze") - target
    head_error_deg = turn_error_deg(head_turn(frames))
    misses[REFLECTION] -= _own_offset(frames, misses[REFLECTION])

    moving = frames.of_tasks(lambda task: task.moving and FLAG not in task.exempt_from)
    paths: list[tuple[slice | np.ndarray, int]] = [(clip, 1) for clip in frames.clips if moving[clip.start]]
    paths += [(rows, MARKER_SLACK) for task, rows in frames.tasks if not task.moving and FLAG not in task.exempt_from]
    flagged = np.zeros(frames.count, bool)
    across: list[Gain] = []
    for rows, slack in paths:
        of_path = {cue: miss[rows] for cue, miss in misses.items()}
        strays, by_cue = _strays(target[rows], of_path, by_mesh[rows], head_error_deg[rows], slack * max_offset_deg)
        if not by_cue:
            flagged[rows] = strays
            continue
        axis = int(np.nanstd(target[rows].real) <= np.nanstd(target[rows].imag))
        # The corners give way to the person's own gain, and upward to the mesh, which says more there.
        if own.axes[axis] == "followed" or (axis == 1 and own.duration_ms):
            by_cue.pop(CORNERS, None)
        gains = list(by_cue.values())
        flagged[rows] = strays | _falls_short(gains, min_gain)
        if axis == 0 and not flagged[rows].all():
            across += gains
    # A small image says little of one short path, and more of all together. Only sideways does it show gaze well.
    return flagged | (moving & _falls_short(across, min_gain))


def _direction(frames: Frames, name: str) -> np.ndarray:
    x_deg, y_deg = direction(frames, name)
    return x_deg + 1j * y_deg


def _middle(directions: np.ndarray) -> complex:
    return complex(quantile(directions.real), quantile(directions.imag))


def _own_offset(frames: Frames, misses: np.ndarray) -> complex:
    """The person's constant error: one a session, and within anatomy, so that a path on the wrong row stands out."""
    offset = _middle(misses[np.isfinite(misses)])
    if not offset or np.isnan(frames["target_y_cm"]).all():
        return offset
    pixel_deg = np.degrees(EYE.iris_radius_mm / EYE.reflection_lever_mm) / quantile(frames["left_iris_radius"])
    return offset * min(1, (MAX_EYE_OFFSET_DEG + pixel_deg) / abs(offset))


def _strays(
    target: np.ndarray, misses: dict[Cue, np.ndarray], by_mesh: np.ndarray, head_error_deg: np.ndarray, limit_deg: float
) -> tuple[np.ndarray | bool, dict[Cue, Gain]]:
    """The frames of one path that are off its target, or a verdict for them all, and each cue's gain on the rest."""
    away = np.full(len(target), np.nan)
    gains = {}
    for cue, all_misses in misses.items():
        known = np.isfinite(all_misses)
        if known.sum() < MIN_FRAMES:
            continue
        asked, missed = target[known], all_misses[known]
        centre, offset = _middle(asked), _middle(missed)
        room_deg = limit_deg + 2 * cue.drift_deg + 2 * quantile(np.abs(np.diff(missed)))
        if cue is REFLECTION and known.mean() > 0.5 and cue.unexplained_deg(offset, centre) > room_deg:
            return True, {}
        near = cue.unexplained_deg(missed - offset, asked - centre) <= room_deg
        # A turned head spoils the mesh, which then can neither bear out the corners nor deny the reflection.
        doubt_deg = head_error_deg[known] * (1 if cue is CORNERS else -1)
        seen_deg = ((by_mesh[known] - _middle(by_mesh)) * np.exp(-1j * np.angle(missed - offset))).real
        denied = seen_deg < MESH_GLANCE_SHARE * room_deg + doubt_deg
        away[known] = ~near & ~denied  # The reflection comes last, and has the last word where it was found.
        if near.sum() >= MIN_FRAMES and asked[near].std() > cue.drift_deg:
            gains[cue] = _gain(asked[near], missed[near], cue)
    return _glances(away), gains


def _falls_short(gains: list[Gain], min_gain: float) -> bool:
    """Whether the inverse-variance mean of the gains is below the limit, and three standard errors below 1."""
    if not gains:
        return False
    found, variances = np.transpose(gains)
    variance = 1 / (1 / variances).sum()
    return bool((found / variances).sum() * variance < min(min_gain, 1 - 3 * np.sqrt(variance)))


def _gain(asked: np.ndarray, missed: np.ndarray, cue: Cue) -> Gain:
    """Least-squares slope of gaze against target."""
    asked, missed = asked - asked.mean(), missed - missed.mean()
    movement = np.vdot(asked, asked).real
    excess = np.vdot(asked, missed).real / movement
    scatter = missed - excess * asked
    noise = INDEPENDENT_EVERY_FRAMES * np.vdot(scatter, scatter).real / (2 * len(asked))
    # Drift and doubt are limits, of about three standard errors.
    bias = (cue.drift_deg**2 + np.abs(cue.doubt(asked)) ** 2).sum() / 9
    return 1 + excess, (noise + bias) / movement


def _glances(away: np.ndarray) -> np.ndarray | bool:
    """Runs of frames that are away, with the unjudged frames next to them."""
    known = np.flatnonzero(np.isfinite(away))
    if not away[known].any():
        return False
    run = np.ones(GLANCE_FRAMES)
    glances = np.convolve(np.convolve(away[known], run, "valid") == GLANCE_FRAMES, run) > 0
    # A path that is mostly missed is crossed only by chance.
    return glances.mean() > 0.5 or np.interp(np.arange(len(away)), known, glances) > 0
