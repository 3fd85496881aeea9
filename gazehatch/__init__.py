"""Collect, label, review and publish gaze datasets. The names below load on first use, so importing this is free."""

from importlib import import_module
from typing import Any

_HOMES = {
    "GazehatchError": "gazehatch.schemas.errors",
    "Workspace": "gazehatch.curator.services.workspaces",
    "create_app": "gazehatch.app",
    **dict.fromkeys(("dry_run", "import_recordings", "process", "frames", "release", "publish"), "gazehatch.api.data"),
    **dict.fromkeys(("reject", "accept", "undo", "Effect", "decision_log", "decided_frames"), "gazehatch.api.review"),
    **dict.fromkeys(("review_queue", "thresholds", "preview_thresholds", "set_thresholds"), "gazehatch.api.review"),
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gazehatch' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
