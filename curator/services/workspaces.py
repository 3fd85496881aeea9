"""Opening a workspace."""

from gazehatch.curator.privacy.pseudonymous import pseudonymous
from gazehatch.curator.storage.workspace import Workspace

__all__ = ["Workspace", "pseudonymous"]
