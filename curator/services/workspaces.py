"""Opening a workspace."""

from gazehatch.curator.privacy.pseudonymous import IdMask, pseudonymous
from gazehatch.curator.storage.workspace import Workspace

__all__ = ["IdMask", "Workspace", "pseudonymous"]
