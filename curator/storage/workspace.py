"""One database and one store of files."""

import os
import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from gazehatch.curator.storage import claims, database, migrating
from gazehatch.curator.storage.owned_files import LEFT, OwnedFiles
from gazehatch.curator.storage.placement import observe, read_placement, update_placement
from gazehatch.curator.storage.settings import Settings, read_settings
from gazehatch.schemas.errors import NotFound, Unavailable
from gazehatch.schemas.placement import Placement
from gazehatch.schemas.tables.privacy import Withdrawal
from gazehatch.schemas.tables.recordings import Clip
from gazehatch.schemas.tables.workspace import Setting

SECRET_KEY = "secret_key"
THIS_DATABASE = "this database"

Writing = Callable[[], AbstractContextManager[Session]]
"""`Workspace.writing`, or the same of a lease."""


class Workspace:
    """Opening one upgrades it and, unless `create` is false, creates it."""

    session_type: type[Session] = Session

    def __init__(self, root: str | os.PathLike[str], settings: Settings | None = None, *, create: bool = True) -> None:
        self.root = Path(root).expanduser().resolve()
        self.settings = settings or read_settings(self.root)
        self.files = OwnedFiles(self.settings.storage_url, lambda: self.placement, self._expects_files)
        self.engine = database.connect(self.settings.database_url)
        self._writer = database.for_writing(self.engine)
        file = database.sqlite_file(self.engine)
        if not create and ((file and not file.exists()) or migrating.stored_revision(self.engine) is None):
            raise NotFound(
                f"There is no workspace at {self.root}. Name yours with --workspace or GAZEHATCH_WORKSPACE, "
                "or start one with `gazehatch study create NAME` or `gazehatch import`."
            )
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if file and not file.exists():
            sqlite3.connect(file).close()
        migrating.upgrade(self.engine)
        with self.reading() as db:
            is_outdated = bool(observe(db, self.root, self.files.location))
        if is_outdated:
            with self.placing():
                pass
        claims.sweep(self.root)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Session]:
        """A snapshot of the database. Rows that were loaded stay readable after the block."""
        with self.session_type(self.engine, autoflush=False) as db:
            yield db

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """A transaction that every other writer waits for, so keep slow work out of it and never nest it."""
        with self.placing() as db:
            self.require_in_use(db)
            yield db

    @contextmanager
    def placing(self) -> Iterator[Session]:
        """Like `writing`, but also for a database or storage that `move` has left."""
        with self.session_type(self._writer, expire_on_commit=False) as db, db.begin():
            if changes := observe(db, self.root, self.files.location):
                update_placement(db, **changes)
            yield db

    @property
    def placement(self) -> Placement:
        with self.reading() as db:
            return read_placement(db)

    def require_in_use(self, db: Session) -> None:
        if left := {THIS_DATABASE, self.files.location}.intersection(read_placement(db).abandoned):
            raise Unavailable(LEFT.format(" and ".join(sorted(left))))

    def _expects_files(self) -> bool:
        with self.reading() as db:
            return bool(db.scalar(select(exists().select_from(Clip) | exists().where(Withdrawal.erased_at.is_(None)))))

    @cached_property
    def secret_key(self) -> str:
        """Signs cookies and links, and is the same in every server process."""
        with self.writing() as db:
            setting = db.get(Setting, SECRET_KEY) or Setting(name=SECRET_KEY, value=secrets.token_urlsafe(32))
            db.add(setting)
            return setting.value
