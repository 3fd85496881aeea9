"""Reads a source, with the checks that hold for every format."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from gazehatch.curator.importers.discovery import ImportSource
from gazehatch.curator.importers.importer import ImportOptions, RecordedClip, Recording
from gazehatch.curator.importers.log_timing import MIN_HOLD_MS
from gazehatch.curator.importers.people import DATA_SET, fold_id
from gazehatch.curator.importers.targets import is_outside
from gazehatch.curator.tasks import recorded_task
from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.recording import SCREENS_FOLDER
from gazehatch.schemas.release import SPLITS
from gazehatch.schemas.rig import AMENDMENTS, option
from gazehatch.webui_screens.images import open_image

MAX_SCREEN_BYTES = 64 * 2**20
"""A screen is read into memory whole."""
SPLIT_NAMES = {"training": "train", "val": "validation", "valid": "validation", "dev": "validation", "testing": "test"}


def read_source(source: ImportSource, options: ImportOptions, *, is_dry_run: bool = False) -> Iterator[Recording]:
    """A dry run also gets the recordings that have objections."""
    recording = None
    try:
        for read in source.importer.read(source.path, options):
            recording = read if options.rig.columns else _amended(read, source.path, options)
            objections = list(recording.objections) or [
                objection for clip in recording.clips for objection in _log_objections(clip, recording)
            ]
            if objections and not is_dry_run:
                raise BadInput(objections[0])
            for screen, path in recording.screens.items():
                _check_screen(screen, path)
            yield replace(
                recording,
                participant=_participant(recording, options),
                conditions=recording.conditions | _data_set_condition(recording, options),
                notices=[*recording.notices, *([] if options.rig.columns else _unstated_trials(recording))],
                split=_split(recording.split),
                objections=objections,
            )
        if recording is None:
            raise BadInput("it holds no recording.")
    except BadInput as error:
        if source.path.is_file() and str(error).startswith(source.path.name):
            raise
        raise BadInput(f"{source.path}: {error}") from error


def _amended(recording: Recording, path: Path, options: ImportOptions) -> Recording:
    """What the options and the rig say of a source that describes itself, or of a plain video."""
    rig, details = options.rig, options.files.details(path)
    if amendments := [name for name in AMENDMENTS if name in rig.given]:
        if recording.setup is None:
            raise BadInput(f"{option(amendments[0])} needs a table of targets. Add --log and --columns.")
        task = {"task": rig.task} if rig.task and not recording.stills else {}
        clips = [replace(clip, log=clip.log and clip.log.model_copy(update=task)) for clip in recording.clips]
        recording = replace(recording, setup=rig.amended(recording.setup), clips=clips)
    return replace(
        recording,
        participant=details.fields.get("participant", recording.participant),
        split=details.fields.get("split", recording.split),
        conditions=recording.conditions | details.conditions,
    )


def _participant(recording: Recording, options: ImportOptions) -> str | None:
    name = recording.participant if options.participant is None else options.participant.strip()
    if name is not None and (not fold_id(name) or any(unicodedata.category(each) == "Cc" for each in name)):
        raise BadInput(f"the participant's ID {name!r} is blank or has a control character. Type it again.")
    return name


def _data_set_condition(recording: Recording, options: ImportOptions) -> dict[str, str]:
    if recording.data_set is None:
        return {}
    if options.audience not in (None, "team"):
        raise BadInput(f"{recording.data_set} is someone else's data set, so it stays team-only. Leave out --audience.")
    return {DATA_SET: recording.data_set}


def _split(stated: str | None) -> str | None:
    split = stated and SPLIT_NAMES.get(stated.casefold(), stated.casefold())
    if split and split not in SPLITS:
        raise BadInput(f"{stated!r} is not a split. Choose from {', '.join(SPLITS)}.")
    return split


def _unstated_trials(recording: Recording) -> list[str]:
    """A recording folder's clip is a path unless it says otherwise, and a path with so few rows is all gaps."""
    for clip in recording.clips:
        steps_ms = np.diff(clip.log.display.time_ms) if clip.log and recorded_task(clip.log.task).moving else ()
        if len(steps_ms) and np.median(steps_ms) >= MIN_HOLD_MS:
            return [
                f"the log of {clip.path.name} has too few rows for a moving target, so its frames will be flagged. If "
                "the target held until the next row, import it with --task fixation."
            ]
    return []


def _log_objections(clip: RecordedClip, recording: Recording) -> Iterator[str]:
    if (clip.log is None) != (recording.setup is None):
        raise BadInput(f"{clip.path.name} needs both a log and a set-up, or neither.")
    if clip.log is None or recording.setup is None:
        return
    holds, display = not recorded_task(clip.log.task).moving, clip.log.display
    frames_ms, display_ms = clip.log.frame_times_ms, display.time_ms
    if clip.frame_count != len(frames_ms):
        raise BadInput(f"{clip.path.name} has {clip.frame_count} frames, but its log lists {len(frames_ms)}.")
    if missing := display.screens - recording.screens.keys():
        raise BadInput(f"The log of {clip.path.name} names the screen {min(missing)!r}, which has no image.")
    # The last of a few targets holds on, for about as long as the others.
    held_ms = np.diff(display_ms).max(initial=frames_ms[-1] - frames_ms[0]) if holds else 0
    if frames_ms[0] > display_ms[-1] + held_ms or frames_ms[-1] < display_ms[0]:
        yield (
            f"The frames of {clip.path.name} run from {frames_ms[0]} to {frames_ms[-1]} ms, but its display log from "
            f"{display_ms[0]} to {display_ms[-1]}. Both must use one clock."
        )
    screen, area = recording.setup.screen, recording.setup.area
    target_px = np.array([display.target_x_px, display.target_y_px], float).T
    on_screen_px = target_px + np.array([area.x_px or 0, area.y_px or 0])
    for x_px, y_px in target_px[is_outside(on_screen_px, screen.width_px, screen.height_px)][:1]:
        yield (
            f"The log of {clip.path.name} has a target at {x_px:.0f}, {y_px:.0f} px, outside the {screen.width_px:g} x "
            f"{screen.height_px:g} screen. Check the screen's size and the targets' unit."
        )


def _check_screen(name: str, path: Path) -> None:
    try:
        if path.stat().st_size > MAX_SCREEN_BYTES:
            raise BadInput(f"it is larger than {MAX_SCREEN_BYTES >> 20} MiB")
        open_image(path.read_bytes())
    except BadInput as error:
        raise BadInput(f"{SCREENS_FOLDER}/{name}: {error}") from error
