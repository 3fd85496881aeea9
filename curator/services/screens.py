"""Adding, listing and blocking the screens that sessions show behind the target."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import func, select, true

from gazehatch.curator.services.obstacles import refusing_obstacles
from gazehatch.curator.services.paging import Page
from gazehatch.curator.storage import screens as library
from gazehatch.curator.storage.screen_files import screen_jpeg
from gazehatch.curator.storage.screen_import import ImportResult as ImportResult
from gazehatch.curator.storage.screen_import import add_screens as add_screens
from gazehatch.curator.storage.screen_import import count_webui_screens as count_webui_screens
from gazehatch.curator.storage.screen_import import fetch_webui as fetch_webui
from gazehatch.curator.storage.text_search import contains, folded
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.tables.screens import BlockedStarterPage, Screen
from gazehatch.webui_screens import webui
from gazehatch.webui_screens.images import encode_jpeg
from gazehatch.webui_screens.sources import find_shots as find_shots
from gazehatch.webui_screens.starter.catalogue import STARTER_PAGES

WEBUI_TERMS = webui.TERMS
PAGE_SCREENS = 24
LISTED_FIELDS = (
    "sha256",
    "name",
    "dark",
    "luminance",
    "source",
    "blocked",
    "width_px",
    "height_px",
    "licence",
    "found_in",
)


def require_usable(verdicts: Counter[str]) -> None:
    """After an import, with the number of each verdict."""
    if verdicts.total() == verdicts["refused"]:
        raise BadInput("Found no usable screenshot. Give PNG, JPEG or WebP files, or a folder, zip or Parquet of them.")


def list_library(workspace: Workspace, columns: Sequence[str], limit: int | None = None) -> list[dict[str, Any]]:
    """The library's screens in the order of import, without the starter set."""
    listing = select(*Screen.__table__.c[tuple(columns)]).order_by(Screen.id).limit(limit)
    with workspace.reading() as db:
        return [dict(row) for row in db.execute(listing).mappings()]


def count(workspace: Workspace) -> int:
    with workspace.reading() as db:
        return db.scalars(select(func.count()).select_from(Screen)).one()


def starter_notice(workspace: Workspace) -> str | None:
    with workspace.reading() as db:
        return library.starter_notice(db)


def gallery(workspace: Workspace, view: str, search: str, number: int, starter: bool) -> dict[str, Any]:
    """`view` is `light`, `dark`, `blocked` or `all`. The starter set stands in for an empty library."""
    with workspace.reading() as db:
        has_library = db.scalar(select(Screen.id).limit(1)) is not None
        if starter := starter or not has_library:
            blocked = set(db.scalars(select(BlockedStarterPage.sha256)))
            shown = [
                {"sha256": sha256, "name": each.name, "dark": each.dark, "blocked": sha256 in blocked}
                for sha256, each in STARTER_PAGES.items()
                if folded(search) in each.name
                and {"light": not each.dark, "dark": each.dark, "blocked": sha256 in blocked}.get(view, True)
            ]
            page = Page.nearest(number, PAGE_SCREENS, len(shown))
            shown = shown[page.offset :][: page.size]
        else:
            fits = {"light": ~Screen.dark, "dark": Screen.dark, "blocked": Screen.blocked}.get(view, true())
            listing = select(Screen.__table__).where(fits, contains(Screen.name, search))
            page = Page.nearest(
                number, PAGE_SCREENS, db.scalars(listing.with_only_columns(func.count(Screen.id))).one()
            )
            rows = db.execute(listing.order_by(Screen.id).offset(page.offset).limit(page.size))
            shown = [dict(row) for row in rows.mappings()]
        source = {"starter": starter, "has_library": has_library, "notice": library.starter_notice(db)}
    return {**source, "screens": shown, "page": page}


def jpeg(workspace: Workspace, sha256: str) -> bytes:
    with workspace.reading() as db:
        screen = library.find_screen(db, sha256)
    return screen_jpeg(workspace.files, screen)


def set_blocked(workspace: Workspace, names: Sequence[str], blocked: bool) -> None:
    """All of them or none. Each is a screen's name, its hash or the start of its hash."""
    with workspace.writing() as db, refusing_obstacles(db):
        for name in names:
            library.set_blocked(db, library.hash_of(db, name), blocked)


def write_starter_set(folder: Path, progress: Callable[[int, int], None]) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    for done, page in enumerate(STARTER_PAGES.values(), 1):
        (folder / f"{page.name}.jpg").write_bytes(encode_jpeg(page.render()))
        progress(done, len(STARTER_PAGES))
    return len(STARTER_PAGES)
