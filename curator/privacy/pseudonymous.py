"""A workspace in which people have only their pseudonyms, for accounts that may not know who anyone is."""

from copy import copy

from sqlalchemy import event, false
from sqlalchemy.orm import ORMExecuteState, Session, with_loader_criteria

from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.tables.studies import Identity


class _WithoutIdentities(Session):
    """Its queries find no recruiting ID. Nor do they find an imported one, which can be the same ID or a name."""


@event.listens_for(_WithoutIdentities, "do_orm_execute")
def _hide_identities(state: ORMExecuteState) -> None:
    if state.is_select:
        state.statement = state.statement.options(with_loader_criteria(Identity, false(), include_aliases=True))


def pseudonymous(workspace: Workspace) -> Workspace:
    """The same connections and files."""
    restricted = copy(workspace)
    restricted.session_type = _WithoutIdentities
    return restricted
