"""A copy of a release in a folder that `load_dataset` opens."""

from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sqlalchemy import delete, select

from gazehatch.curator.privacy.erasure import clear_copy
from gazehatch.curator.privacy.gate import admit_copy, require_own
from gazehatch.curator.privacy.ledger import may_change
from gazehatch.curator.release.auditing import refuse_unfit_release
from gazehatch.curator.release.catalogue import copy_verified, live_release, published_files, refuse_retired
from gazehatch.curator.release.selection.study import THREADS
from gazehatch.curator.storage.files import StoredFile
from gazehatch.curator.storage.workspace import Workspace, Writing
from gazehatch.schemas.errors import BadInput, Conflict
from gazehatch.schemas.release import CARD, MANIFEST, RETIRED
from gazehatch.schemas.tables.privacy import Copy
from gazehatch.schemas.tables.releases import Release


def copy_release(workspace: Workspace, release_id: int, folder: Path) -> None:
    with workspace.reading() as db:
        release, stored = live_release(db, release_id), published_files(db, release_id)
    refuse_unfit_release(workspace, release_id)
    folder = free_folder(workspace, folder, release.study_id, release.version)
    try:
        write_copy(workspace, folder, release.study_id, release.version, stored)
        refuse_retired(workspace, release_id)
    except BaseException:
        discard_copy(workspace, folder)
        raise


def free_folder(workspace: Workspace, folder: Path, study_id: int, version: str) -> Path:
    """Refuse a folder that holds anything but this version, an unfinished copy or a retired one."""
    folder = folder.expanduser().resolve()
    if folder.is_relative_to(workspace.files.path("")):
        raise BadInput(f"{folder} is in the workspace's own storage. Choose another folder.")
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return folder
    with workspace.reading() as db:
        require_own(db, str(folder))
        copy = db.get(Copy, str(folder))
        other = copy and db.scalar(
            select(Release).filter_by(study_id=copy.study_id, version=copy.version, retired_at=None)
        )
    if other and (other.study_id, other.version) != (study_id, version):
        raise Conflict(f"{folder} holds release {other.version}, which someone may be using. Choose another folder.")
    if not (copy and _looks_like_ours(folder)):
        raise Conflict(f"{folder} is not an empty folder. Choose a new or empty one.")
    return folder


def write_copy(
    workspace: Workspace,
    folder: Path,
    study_id: int,
    version: str,
    stored: Mapping[str, StoredFile],
    fresh: Collection[str] = (),
    writing: Writing | None = None,
) -> None:
    """Every file is checked against its hash on the way, but for the `fresh` keys, which were hashed just now."""
    writing = writing or workspace.writing
    admit_copy(workspace, writing, folder, study_id, version)
    with writing():
        clear_copy(folder)

    def copy(path: str) -> None:
        # Opened under the lease and filled after it, so that a paused build writes only to a file that is unlinked.
        with writing():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            target = (folder / path).open("wb")
        with target:
            copy_verified(workspace.files, stored[path], target, stored[path].key not in fresh)

    # The card's row counts keep an unfinished copy from loading.
    copy(CARD)
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(copy, stored.keys() - {CARD, MANIFEST}))
    copy(MANIFEST)


def discard_copy(workspace: Workspace, folder: Path, writing: Writing | None = None) -> None:
    with (writing or workspace.writing)() as db:
        if may_change(db, str(folder)):
            clear_copy(folder)
            db.execute(delete(Copy).filter_by(folder=str(folder)))


def _looks_like_ours(folder: Path) -> bool:
    """The path may have been put to another use since."""
    card = folder / CARD
    text = card.read_bytes() if card.exists() else b""
    return not text or text.startswith(RETIRED.encode()) or b"- gazehatch" in text
