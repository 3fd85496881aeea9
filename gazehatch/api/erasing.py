"""Withdrawal and retention. None of these asks first, and none can be undone."""

import logging
from dataclasses import dataclass

from gazehatch.api.opening import on_workspace
from gazehatch.curator import services
from gazehatch.curator.services.withdrawal import Withdrawn
from gazehatch.curator.services.workspaces import Workspace
from gazehatch.schemas.errors import BadInput

log = logging.getLogger("gazehatch.api")


@dataclass(frozen=True)
class ErasedFaces:
    participants: int
    retired: list[str]
    """The versions that held their faces."""
    problems: list[str]
    """A sentence for each person who is due and still has raw clips, and each copy that could not be emptied."""
    to_purge: list[str]
    """The repositories on the Hub that hold those faces until `purge` is called."""


@on_workspace
def withdraw(workspace: Workspace, participant: str, *, study: str | None = None, purge: bool = False) -> Withdrawn:
    """Erase a person, by pseudonym, imported ID or recruiting ID, from the workspace, its releases and their copies.

    With `purge`, the history of each repository on the Hub that holds them is rewritten too.
    """
    whom = services.withdrawal.identify(workspace, participant, study)
    if whom.is_guess:
        log.warning("Nobody is known as %r now. Finishing what was interrupted; check that it is them.", participant)
    done = services.withdrawal.withdraw(workspace, whom.pseudonyms, purge_confirmed=purge)
    services.withdrawal.purge_each(workspace, [repo_id for repo_id, confirmed in done.purges.items() if confirmed])
    return done


@on_workspace
def purge(workspace: Workspace, repo_id: str | None = None, *, deleted: bool = False) -> dict[str, list[str]]:
    """Erase whoever withdrew, and faces past their period, from the Hub's files and history.

    Returns what was out of reach, by repository. `deleted` says that you deleted `repo_id`, and only ends reminders.
    """
    if deleted:
        if repo_id is None:
            raise BadInput("Name the repository that you deleted.")
        services.withdrawal.forget(workspace, repo_id)
        return {}
    services.withdrawal.finish_interrupted(workspace)
    return services.withdrawal.purge_each(workspace, services.withdrawal.to_purge(workspace, repo_id=repo_id))


@on_workspace
def erase_faces(workspace: Workspace, *, study: str | None = None, even_unprocessed: bool = False) -> ErasedFaces:
    """Erase the raw clips and faces of everyone whose retention period has ended, also in releases."""
    study_id = services.studies.find(workspace, study).id
    done = services.retention.erase_raw_faces(workspace, study_id, even_unprocessed=even_unprocessed)
    holding = services.withdrawal.to_purge(workspace, study_id=study_id, faces_only=True)
    return ErasedFaces(done.erased, sorted(done.retired), [*done.reasons, *done.failures], holding)


@on_workspace
def reminders(workspace: Workspace) -> list[str]:
    """A sentence for each erasure or purge that is still owed."""
    return services.withdrawal.reminders(workspace)
