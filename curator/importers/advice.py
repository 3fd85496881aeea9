"""What to tell a user whose path holds data, but not in a form that can be imported as it was given."""

from collections.abc import Mapping
from pathlib import Path
from shlex import quote

from gazehatch.curator.importers.file_names import folded, is_table
from gazehatch.curator.media.still import STILL_SUFFIXES

ARCHIVE_SUFFIXES = {".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar"}
SPREADSHEET_SUFFIXES = {".xlsx", ".xls", ".ods"}
NOT_IN_RIG = "not in the rig's name_pattern or table of files"
STILLS_COMMAND = "`gazehatch import TABLE.csv --columns image=NAME,x=NAME,y=NAME --screen-px WxH`"


def on_file(path: Path) -> str | None:
    """None for a file that may be a video under an unusual name."""
    suffix = path.suffix.lower()
    if suffix in ARCHIVE_SUFFIXES:
        return f"{path} is an archive. Unpack it, and import the folder."
    if suffix in SPREADSHEET_SUFFIXES:
        return f"{path} is a spreadsheet. Save it as CSV UTF-8."
    if suffix in STILL_SUFFIXES:
        return f"{path} is a still. List stills with their targets in a table, and run {STILLS_COMMAND}."
    if is_table(path):
        return (
            f"{path} is a table. For stills, run {STILLS_COMMAND}. For a video's targets, import the video with "
            f"--log {quote(str(path))}."
        )
    return None


def on_other_file(path: Path) -> str:
    """Why a search passes it over."""
    return (
        "an archive: unpack it" if path.suffix.lower() in ARCHIVE_SUFFIXES else "not a video or a part of a recording"
    )


def on_empty_folder(folder: Path, passed_over: Mapping[Path, str]) -> str:
    others = {path: reason for path, reason in passed_over.items() if path.is_relative_to(folder)}
    if unlisted := next((path for path, reason in others.items() if reason == NOT_IN_RIG), None):
        return f"Nothing in {folder} fits the rig's name_pattern or table of files. {unlisted} does not."
    if archive := next((path for path in others if path.suffix.lower() in ARCHIVE_SUFFIXES), None):
        return f"{folder} holds no recording, but archives such as {archive.name}. Unpack them first."
    has_stills = any(path.suffix.lower() in STILL_SUFFIXES for path in others)
    remedy = f" For its stills, run {STILLS_COMMAND}." if has_stills else ""
    return f"{folder} holds no recording.json, and no recording folders or videos.{remedy}"


def tables_in(folder: Path) -> tuple[dict[str, Path], Path | None]:
    """By their names without the suffix, and the first CSV file, for a video that has none of its own name."""
    tables = sorted(path for path in folder.iterdir() if is_table(path) and path.name[0] != ".")
    first = next((path for path in tables if path.suffix.lower() != ".txt"), None)
    return {folded(path.stem): path for path in reversed(tables)}, first


def on_unused_table(table: Path) -> str:
    return (
        f"the table {table.name} beside it was not used, so it has no labels. If that is its log, import the video "
        f"again with --log {quote(str(table))} --columns time=NAME,x=NAME,y=NAME --screen-px WxH --video-start T."
    )
