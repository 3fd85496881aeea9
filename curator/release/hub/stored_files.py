"""What outlives a deletion on the Hub: stored files, and the refs that keep old history after `main` is squashed."""

from collections.abc import Callable, Collection, Iterable
from itertools import groupby
from pathlib import PurePosixPath

from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.hf_api import GitRefInfo, LFSFileInfo
from sqlalchemy import select
from sqlalchemy.orm import Session

from gazehatch.curator.release.hub import errors
from gazehatch.curator.release.hub.main_branch import copy_operations
from gazehatch.curator.release.hub.repository import MAIN, Repository, content_hashes
from gazehatch.schemas.errors import Conflict
from gazehatch.schemas.release import LAYOUT, is_in_layout, is_shard_of
from gazehatch.schemas.tables.publications import XetHash
from gazehatch.schemas.tables.releases import Release, ReleaseFile

OWN_SUFFIXES = {"", *(PurePosixPath(pattern).suffix for pattern in LAYOUT)}
"""A stored file that was never committed has no name."""
VIEWER = "refs/convert/"
"""The refs under which the dataset viewer keeps its copies."""
RETAGGING = "gazehatch-retagging-"


def stored_hashes(repo: Repository) -> set[str]:
    return {each for file in repo.call(repo.api.list_lfs_files) for each in _hashes(file)}


def hashes_at(repo: Repository, revisions: Iterable[str]) -> set[str]:
    files = (file for revision in revisions for file in repo.all_files(revision).values())
    return {each for file in files for each in content_hashes(file)}


def recorded_hashes(db: Session, *, live_only: bool) -> set[str]:
    """The hashes of the workspace's release files. None of them holds anyone who withdrew."""
    files = select(ReleaseFile.sha256, XetHash.xet_hash).join_from(ReleaseFile, Release).outerjoin(XetHash)
    rows = db.execute(files.where(Release.retired_at.is_(None)) if live_only else files)
    return {each for row in rows for each in row if each}


def lost_paths(repo: Repository, revision: str, stored: Collection[str]) -> list[str]:
    """The paths that point at a file which is no longer stored."""
    pointers = {path: content_hashes(file) for path, file in repo.files(revision).items()}
    return [path for path, hashes in pointers.items() if hashes and hashes.isdisjoint(stored)]


def refuse_unlisted_storage(repo: Repository) -> None:
    """What version 2 lists is undocumented. Unless files that are in use show up there, an absence proves nothing."""
    if repo.storage_version == 1:
        return
    in_use = hashes_at(repo, [MAIN, *repo.tags()])
    if in_use and in_use.isdisjoint(stored_hashes(repo)):
        raise Conflict(
            f"{repo.id} does not list its stored files by their hashes, so their erasure cannot be confirmed. "
            f"Delete the repository, run `gazehatch purge {repo.id} --deleted`, and publish again."
        )


def delete_by_hash(repo: Repository, doomed: set[str]) -> None:
    _delete(repo, lambda file: not doomed.isdisjoint(_hashes(file)))


def delete_withdrawn(
    repo: Repository, revisions: Iterable[str], withdrawn: Collection[str], doomed: set[str], spared: set[str]
) -> None:
    """Delete the files that are known to hold these people, and those of our kinds that nothing accounts for.

    The second rule needs no record of their hashes, which older workspaces and restored ones lack.
    """
    for revision in revisions:
        files = repo.all_files(revision)
        theirs = {path for path in files if is_shard_of(path, withdrawn)}
        doomed = doomed.union(*(content_hashes(files[path]) for path in theirs))
        spared = spared.union(*(content_hashes(files[path]) for path in files if not (theirs and is_in_layout(path))))

    def must_go(file: LFSFileInfo) -> bool:
        is_unaccounted = spared.isdisjoint(_hashes(file)) and PurePosixPath(file.filename or "").suffix in OWN_SUFFIXES
        return is_unaccounted or not doomed.isdisjoint(_hashes(file))

    _delete(repo, must_go)


def all_refs(repo: Repository) -> list[GitRefInfo]:
    refs = repo.call(repo.api.list_repo_refs, include_pull_requests=True)
    return [*refs.branches, *refs.tags, *refs.converts, *(refs.pull_requests or ())]


def reaches(repo: Repository, commit: str, holds: Callable[[str], bool]) -> bool:
    """Whether its history holds someone. A run of commits with one title adds one release, so its last is enough."""
    history = repo.call(repo.api.list_repo_commits, revision=commit)
    return any(holds(next(run).commit_id) for _, run in groupby(history, lambda each: each.title))


def delete_viewer_copies(repo: Repository) -> None:
    for ref in repo.call(repo.api.list_repo_refs).converts:
        try:
            repo.change(repo.api.delete_branch, branch=ref.ref)
        except HfHubHTTPError as error:
            # The purge goes on, and names a ref that the Hub will not give up.
            if errors.may_pass(error):
                raise


def retag(repo: Repository, tag: str) -> None:
    """Make a tag anew on today's `main`, with the same files. The old one goes only once its successor is whole."""
    branch = f"{RETAGGING}{tag}"
    repo.change(repo.api.create_branch, branch=branch)
    head = repo.branches()[branch]
    repo.commit(branch, head, copy_operations(tag, repo.all_files(tag), repo.all_files(head)), f"Copy {tag}")
    repo.change(repo.api.delete_tag, tag=tag)
    finish_retagging(repo)


def finish_retagging(repo: Repository) -> None:
    for branch, commit in repo.branches().items():
        if branch.startswith(RETAGGING):
            if (tag := branch.removeprefix(RETAGGING)) not in repo.tags():
                repo.change(repo.api.create_tag, tag=tag, revision=commit)
            repo.change(repo.api.delete_branch, branch=branch)


def _hashes(file: LFSFileInfo) -> set[str]:
    return {each for each in (file.file_oid, getattr(file, "xetHash", None)) if each}


def _delete(repo: Repository, must_go: Callable[[LFSFileInfo], bool]) -> None:
    def remaining() -> list[LFSFileInfo]:
        return list(filter(must_go, repo.call(repo.api.list_lfs_files)))

    # Rewriting would move tags, and would hide the history that still names the person from the next purge.
    repo.change(repo.api.permanently_delete_lfs_files, lfs_files=remaining(), rewrite_history=False)
    if left := remaining():
        raise Conflict(
            f"{repo.id} still lists {len(left)} of the person's files. Run `gazehatch purge {repo.id}` again."
        )
