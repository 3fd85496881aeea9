"""A video with a lab's own table of targets: a row a frame, a refresh or a trial."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gazehatch.curator.importers import log_timing
from gazehatch.curator.importers.file_names import TABLE_SUFFIXES, as_spelt
from gazehatch.curator.importers.importer import (
    Importer,
    ImportOptions,
    RecordedClip,
    Recording,
    optional_values,
    own_frame_times_ms,
)
from gazehatch.curator.importers.rig_file import FileDetails
from gazehatch.curator.importers.targets import TargetTable, read_targets
from gazehatch.curator.importers.video import is_video
from gazehatch.curator.tasks import fixation, pursuit, recorded_task
from gazehatch.schemas.clip_log import ClipLog, DisplayLog
from gazehatch.schemas.contract import validating
from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.rig import Rig, TimeUnit

UNIT_MISFIT = 100
"""A log this many times longer or shorter than its video, which fits in the other unit, is in the other unit."""


@dataclass
class _Timing:
    """Times are milliseconds from the video's first frame."""

    frames_ms: np.ndarray
    rows_ms: np.ndarray
    """NaN for a row without a time."""
    understood: str
    ends_ms: np.ndarray = field(default_factory=lambda: np.empty(0))
    clock: tuple[float, TimeUnit] | None = None
    objections: list[str] = field(default_factory=list)


def read_video(path: Path, options: ImportOptions) -> Iterator[Recording]:
    rig, details = options.rig, options.files.details(path)
    table = read_targets(_log_path(path, rig, details), rig)
    video_ms = np.array(own_frame_times_ms(path))
    if by_frame := "frame" in rig.columns:
        order, timing = _by_frame(table, video_ms, rig)
    else:
        start = rig.video_start if details.video_start is None else details.video_start
        order, timing = np.arange(len(table.rows)), _by_clock(table, video_ms, rig, start)
    rows_ms, target_px = timing.rows_ms, table.target_px[order]
    timed = ~np.isnan(rows_ms)
    task = _task(rig, table, log_timing.target_moves(rows_ms[timed], target_px[timed], has_every_frame=by_frame))
    moves, notices = recorded_task(task).moving, []
    if untimed := np.count_nonzero(~timed & ~np.isnan(target_px[:, 0])):
        notices.append(f"{untimed:,} of the targets in {table.path.name} have no time, and were left out.")
    if not by_frame:
        rows_ms, target_px = log_timing.with_endings(rows_ms, timing.ends_ms, target_px, video_ms[-1], holds=not moves)
        if moves and not log_timing.is_sampled(rows_ms):
            rows_ms, target_px = log_timing.along_waypoints(rows_ms, target_px, video_ms[-1])
    with validating(table.path.name):
        x_px, y_px = map(optional_values, target_px.T)
        display = DisplayLog(time_ms=rows_ms.round(3).tolist(), target_x_px=x_px, target_y_px=y_px)
        frames_ms = timing.frames_ms.round(3).tolist()
        log = ClipLog(frame_times_ms=frames_ms, display=display, task=task, pairing="frame" if by_frame else "time")
    behaviour = "moves between rows" if moves else "holds until the next row"
    yield Recording(
        [RecordedClip(path, len(video_ms), log)],
        details.fields.get("participant") or _participant(table),
        setup=rig.setup,
        conditions=details.conditions,
        notices=notices,
        split=details.fields.get("split"),
        tables=[table.path],
        understood=[table.understood, timing.understood, f"Task {task}: the target {behaviour}."],
        objections=[*table.objections, *timing.objections],
        clock=timing.clock,
    )


IMPORTER = Importer(
    "video with a log",
    recognises=lambda path, options: options.rig.has_logs and is_video(path),
    read=read_video,
)


def _log_path(video: Path, rig: Rig, details: FileDetails) -> Path:
    if "log" in details.fields and rig.files:
        candidates = [rig.files.parent / details.fields["log"], video.parent / details.fields["log"]]
    elif rig.log:
        candidates = [video.parent / details.fill(rig.log)]
    else:
        candidates = [video.with_suffix(suffix) for suffix in TABLE_SUFFIXES]
    if found := next((path for path in map(as_spelt, candidates) if path.is_file()), None):
        return found
    raise BadInput(f"its log {candidates[0]} does not exist. Name its table of targets with --log.")


def _by_frame(table: TargetTable, video_ms: np.ndarray, rig: Rig) -> tuple[np.ndarray, _Timing]:
    """The rows in the frames' order, and their times, which are also the frames'."""
    numbers = np.array(table.column("frame"), float)
    order = np.argsort(numbers, kind="stable")[: np.count_nonzero(~np.isnan(numbers))]
    if len(order) != len(video_ms):
        raise BadInput(
            f"the video has {len(video_ms):,} frames, but {table.path.name} numbers {len(order):,}. frame= needs a row "
            "for each. For any other table, give time= and --video-start."
        )
    first = int(numbers[order[0]] >= 1)
    for index in np.flatnonzero(numbers[order] != first + np.arange(len(order)))[:1]:
        found = numbers[order[index]]
        raise table.error(order[index], f"frame {found:g} is where {first + index} should be. Count from 0 or 1.")
    understood = f"A row a frame, counted from {first}"
    times = np.array(table.column("time"), float)
    if rig.video_start not in (None, times[order[0]] if "time" in rig.columns else 0):
        raise BadInput("frame= and --video-start each tie the log to the video, and they disagree. Give one of them.")
    if "time" not in rig.columns:
        return order, _Timing(video_ms, video_ms, f"{understood}, at the video's own times.")
    for index in order[np.isnan(times[order])][:1]:
        raise table.error(index, "the frame has no time. Fill it in, or leave out time= to use the video's own.")
    unit, objections = _unit(table, times, order, video_ms, rig)
    frames_ms = (times[order] - times[order[0]]) * log_timing.MS_PER_UNIT[unit]
    return order, _Timing(frames_ms, frames_ms, f"{understood}, with times in {unit}.", objections=objections)


def _by_clock(table: TargetTable, video_ms: np.ndarray, rig: Rig, start: float | None) -> _Timing:
    times, ends = (np.array(table.column(role), float) for role in ("time", "end"))
    timed = np.flatnonzero(~np.isnan(times))
    if np.isnan(table.target_px[timed]).all():
        raise BadInput(f"{table.path.name} has no row with both a time and a target. Check the names in --columns.")
    for index in np.flatnonzero(ends < times)[:1]:
        raise table.error(index, "the target ends before it starts. end= is a time on the log's clock.")
    unit, objections = _unit(table, times, timed, video_ms, rig)
    first, last = times[timed[0]], np.nanmax([times, ends])
    if start is None:
        start = first
        objections.append(
            f"nothing ties the clock of {table.path.name} to the video. Give --video-start, the log's time at the "
            "video's first frame (0 if they began together), or frame= in --columns. --dry-run suggests a value."
            + (" The table has as many rows as the video has frames." if len(times) == len(video_ms) else "")
        )
    rows_ms, ends_ms = ((each - start) * log_timing.MS_PER_UNIT[unit] for each in (times, ends))
    stop = start + round(video_ms[-1]) / log_timing.MS_PER_UNIT[unit]
    spans = f"The log runs from {first:.13g} to {last:.13g} {unit}, and the video from {start:.13g} to {stop:.13g}."
    is_open_ended = len(timed) == 1 and np.isnan(ends).all()
    if not objections and (first >= stop or (last <= start and not is_open_ended)):
        objections.append(f"{table.path.name} does not overlap the video. {spans} Check --video-start and --time-unit.")
    return _Timing(video_ms, rows_ms, spans, ends_ms, (start, unit), objections)


def _unit(
    table: TargetTable, times: np.ndarray, rows: np.ndarray, video_ms: np.ndarray, rig: Rig
) -> tuple[TimeUnit, list[str]]:
    for index in rows[1:][np.diff(times[rows]) < 0][:1]:
        raise table.error(index, f"time runs backward, to {times[index]:.13g}. It needs one clock for the whole video.")
    unit = log_timing.time_unit(times[rows], video_ms[-1], rig.columns["time"], rig.time_unit)
    span_ms, fitting = (
        np.ptp(times[rows]) * log_timing.MS_PER_UNIT[unit],
        log_timing.fitting_unit(times[rows], video_ms[-1]),
    )
    is_far_off = not video_ms[-1] / UNIT_MISFIT <= span_ms <= video_ms[-1] * UNIT_MISFIT
    if is_far_off and (fitting or "frame" in rig.columns):
        remedy = f"Give --time-unit {fitting}." if fitting else "Leave out time= to use the video's own times."
        lengths = f"{span_ms / 1000:.4g} s, and the video {video_ms[-1] / 1000:.4g} s"
        return unit, [f"with times in {unit}, {table.path.name} lasts {lengths}. {remedy}"]
    return unit, []


def _task(rig: Rig, table: TargetTable, moves: bool | None) -> str:
    if rig.task:
        return rig.task
    if moves is None:
        raise BadInput(
            f"{table.path.name} does not show what the target did between its rows. Give --task fixation if it held "
            "until the next row, or --task pursuit if it moved there."
        )
    return (pursuit if moves else fixation).TASK.recorded_name


def _participant(table: TargetTable) -> str | None:
    names = sorted(set(filter(None, table.column("participant"))))
    if len(names) > 1:
        raise BadInput(f"{table.path.name} names {names[0]!r} and {names[1]!r}, but a video is of one participant.")
    return names[0] if names else None
