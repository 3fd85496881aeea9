"""Template filters."""

from base64 import b64encode
from collections import Counter
from datetime import UTC, datetime

from markupsafe import Markup

from gazehatch.curator.services.review import meanings, title_of
from gazehatch.curator.web.wording import code_pieces, for_page
from gazehatch.schemas.counting import counted

AUDIENCE_TITLES = {"team": "This team only", "gated": "Approved researchers", "public": "Public"}


def share(part: float, whole: float = 1) -> str:
    fraction = part / whole if whole else 0
    return "<1%" if 0 < fraction < 0.005 else f"{fraction:.0%}"


def ago(moment: datetime) -> Markup:
    minutes = int((datetime.now(UTC) - moment.replace(tzinfo=UTC)).total_seconds() // 60)
    if minutes < 60:
        text = f"{minutes} min ago" if minutes > 0 else "just now"
    else:
        text = f"{minutes // 60} h ago" if minutes < 24 * 60 else f"{moment.day} {moment:%b %Y}"
    return Markup('<time title="{}">{}</time>').format(f"{moment:%Y-%m-%d %H:%M} UTC", text)


def with_code(message: str) -> Markup:
    """A use case's message, in a page's words."""
    return as_code(for_page(message))


def as_code(message: str) -> Markup:
    """Set what stands between backticks as code. The rest stays text."""
    pieces = enumerate(code_pieces(message))
    return Markup().join(Markup("<code>{}</code>").format(piece) if index % 2 else piece for index, piece in pieces)


def flag_list(counts: dict[str, int]) -> str:
    return " · ".join(f"{title_of(flag)} {count:,}" for flag, count in Counter(counts).most_common())


FILTERS = {
    "number": "{:,}".format,
    "counted": counted,
    "share": share,
    "ago": ago,
    "with_code": with_code,
    "as_code": as_code,
    "flag_list": flag_list,
    "titled": lambda names: [(name, title_of(name)) for name in names],
    "as_options": lambda values: [(value, value) for value in values],
    "title_of": title_of,
    "meaning": lambda name: meanings().get(name, ""),
    "base64": lambda content: b64encode(content).decode(),
    "audience": AUDIENCE_TITLES.get,
}
