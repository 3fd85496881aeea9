"""Which names an added column or a study's own flag may not take."""

from collections.abc import Collection, Iterable

from sqlalchemy.orm import Session

from gazehatch.curator.curation.losses import NO_IRIS
from gazehatch.curator.query.catalogue import ANSWER, CONDITION, read_catalogue
from gazehatch.curator.release.configurations import CONFIGURATIONS
from gazehatch.curator.release.configurations.tables import SESSION_ATTRIBUTES
from gazehatch.curator.release.selection.members import FILTERED, NO_CONSENT
from gazehatch.schemas.errors import Conflict


def require_free(db: Session, wanted: Iterable[str], but: Collection[str] = ()) -> None:
    """Refuse a name that frames or a release have already, unless it is one of `but`."""
    catalogue = read_catalogue(db, None)
    released = {column.name for configuration in CONFIGURATIONS.values() for column in configuration.columns()}
    taken = {*catalogue.columns, *released, *SESSION_ATTRIBUTES}
    taken |= {"split", NO_IRIS, FILTERED, NO_CONSENT}
    for name in wanted:
        if (name in taken and name not in but) or name.startswith((ANSWER, CONDITION)):
            raise Conflict(f"The name {name!r} is taken by another column. Choose another one.")
