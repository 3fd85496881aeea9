"""The screen library: seeded draws, look-up and blocking."""

from random import Random

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from gazehatch.curator.storage.screen_files import library_ref, starter_ref
from gazehatch.schemas.errors import BadInput, Conflict, NotFound
from gazehatch.schemas.sources import ScreenRef
from gazehatch.schemas.tables.screens import BlockedStarterPage, Screen, ScreenSlot
from gazehatch.webui_screens.draws import dark_turns, pick, pool_name
from gazehatch.webui_screens.shapes import NEAREST_SHAPES, Shape, shape_of
from gazehatch.webui_screens.starter.catalogue import STARTER_PAGES
from gazehatch.webui_screens.thumbnails import Size

FETCH_COMMAND = "`gazehatch screens fetch --count 2000`"


def draw_screens(db: Session, count: int, area_size: Size, seed: int | str, dark_share: float) -> list[ScreenRef]:
    """A session's screens in showing order. The starter set stands in for a tone that the library lacks."""
    random, shape = Random(seed), shape_of(area_size)
    turns = dark_turns(count, dark_share, random)
    drawn = {dark: iter(_draw_tone(db, turns.count(dark), shape, dark, random)) for dark in sorted(set(turns))}
    return [next(drawn[dark]) for dark in turns]


def devices_without_screens(db: Session, dark: bool) -> list[Shape]:
    """Those on which `draw_screens` would find nothing of this tone."""
    return [each for each in NEAREST_SHAPES if not (_starter_pool(db, each, dark) or _pool_sizes(db, each, dark))]


def starter_notice(db: Session) -> str | None:
    """What to tell someone whose real study would show generated pages."""
    lacking = [
        dark for dark in (False, True) if not any(pool_size(db, pool_name(own, own, dark)) for own in NEAREST_SHAPES)
    ]
    if not lacking:
        return None
    which = "" if len(lacking) == 2 else "dark " if lacking[0] else "light "
    return (
        f"The library has no {which}screens, so sessions show generated ones from the starter set. "
        f"For real web pages, fetch WebUI with {FETCH_COMMAND}."
    )


def find_screen(db: Session, sha256: str) -> ScreenRef:
    return starter_ref(sha256) if sha256 in STARTER_PAGES else library_ref(sha256, _library_screen(db, sha256).source)


def hash_of(db: Session, name: str) -> str:
    """The hash of the one screen that has this name, or whose hash starts with it."""
    if name in STARTER_PAGES or db.scalar(select(Screen.id).filter_by(sha256=name)):
        return name  # A whole hash is found in the index, and needs no scan.
    fits = (Screen.name == name) | Screen.sha256.startswith(name, autoescape=True)
    found = [*db.scalars(select(Screen.sha256).where(fits).limit(2))]
    found += [sha256 for sha256, page in STARTER_PAGES.items() if page.name == name or sha256.startswith(name)]
    if len(found) > 1:
        raise BadInput(f"{name!r} fits several screens. Give the hash from `gazehatch screens list`.")
    return found[0] if found else _library_screen(db, name).sha256


def pool_size(db: Session, pool: str) -> int:
    """How many of a pool's screens can be drawn, which is also its next free slot."""
    last_slot = db.scalar(select(func.max(ScreenSlot.slot)).where(ScreenSlot.pool == pool))
    return 0 if last_slot is None else last_slot + 1


def set_blocked(db: Session, sha256: str, blocked: bool) -> None:
    """Only later draws change. The file stays, so sessions that showed the screen still process."""
    if sha256 in STARTER_PAGES:
        db.execute(delete(BlockedStarterPage).filter_by(sha256=sha256))
        if blocked:
            db.add(BlockedStarterPage(sha256=sha256))
    elif (screen := _library_screen(db, sha256)).blocked != blocked:
        screen.blocked = blocked
        for member in db.scalars(select(ScreenSlot).filter_by(screen_id=screen.id)).all():
            size, freed_slot = pool_size(db, member.pool), member.slot
            member.slot = None if blocked else size
            db.flush()
            if blocked:
                # The pool's last screen fills the gap.
                db.execute(update(ScreenSlot).filter_by(pool=member.pool, slot=size - 1).values(slot=freed_slot))
    db.flush()


def _library_screen(db: Session, sha256: str) -> Screen:
    if screen := db.scalar(select(Screen).filter_by(sha256=sha256)):
        return screen
    raise NotFound(f"There is no screen {sha256!r}. `gazehatch screens list` shows the library.")


def _pool_sizes(db: Session, device: Shape, dark: bool) -> dict[str, int]:
    """Of the library's pools that a device can draw from, in order of preference."""
    pools = [pool_name(device, shape, dark) for shape in NEAREST_SHAPES[device]]
    return {pool: size for pool in pools if (size := pool_size(db, pool))}


def _draw_tone(db: Session, count: int, device: Shape, dark: bool, random: Random) -> list[ScreenRef]:
    sizes = _pool_sizes(db, device, dark)
    if not sizes:
        return _draw_starter(db, count, device, dark, random)
    picks = pick(sizes, count, random)
    refs = {}
    for pool in sizes:
        in_slots = (ScreenSlot.pool == pool) & ScreenSlot.slot.in_({slot for picked, slot in picks if picked == pool})
        for slot, sha256, source in db.execute(
            select(ScreenSlot.slot, Screen.sha256, Screen.source).join(Screen).where(in_slots)
        ):
            refs[pool, slot] = library_ref(sha256, source)
    return [refs[each] for each in picks]


def _starter_pool(db: Session, device: Shape, dark: bool) -> list[str]:
    blocked = set(db.scalars(select(BlockedStarterPage.sha256)))
    return [
        sha256
        for sha256, page in STARTER_PAGES.items()
        if (page.landscape, page.dark) == (device == "desktop", dark) and sha256 not in blocked
    ]


def _draw_starter(db: Session, count: int, device: Shape, dark: bool, random: Random) -> list[ScreenRef]:
    pool = _starter_pool(db, device, dark)
    if not pool:
        raise Conflict(f"Every {'dark' if dark else 'light'} screen is blocked. Add some with {FETCH_COMMAND}.")
    return [starter_ref(pool[slot]) for _, slot in pick({"starter": len(pool)}, count, random)]
