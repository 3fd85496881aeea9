"""The functions that `gazehatch` exports, a module a subject. Each parses, calls a service and returns records."""

from gazehatch.api.data import dry_run, frames, import_recordings, process, publish, release

__all__ = ["dry_run", "frames", "import_recordings", "process", "publish", "release"]
