"""A plain video, which gets features and flags but no labels."""

from pathlib import Path

from gazehatch.curator.importers.importer import Importer, RecordedClip, Recording, count_frames

VIDEO_SUFFIXES = {
    *(".3gp", ".avi", ".flv", ".ghclip", ".m2ts", ".m4v", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".webm", ".wmv"),
}


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir()


IMPORTER = Importer(
    "video",
    recognises=lambda path, _: is_video(path),
    read=lambda path, _: [Recording([RecordedClip(path, count_frames(path))])],
)
