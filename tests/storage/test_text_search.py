import random
import unicodedata

import pytest
from sqlalchemy import literal, select

from gazehatch.curator.storage.text_search import contains, folded
from gazehatch.schemas.errors import BadInput

LETTERS = "aAzZüÜéÉßẞøØłŁçİжЖσςΣǅ漢🙂 %_/\\.*[]()|+?^$'\n-"  # noqa: RUF001
SPELLINGS = (str, str.upper, str.lower, str.title, lambda text: unicodedata.normalize("NFD", text))


@pytest.fixture(params=["workspace", "remote_workspace"])
def finds(request):
    with request.getfixturevalue(request.param).reading() as db:
        # PostgreSQL's own folding knows least in the C locale.
        collation = "BINARY" if db.bind.dialect.name == "sqlite" else "C"
        yield lambda part, text: db.scalar(select(contains(literal(text).collate(collation), part)))


def test_a_part_is_found_however_either_is_spelt(finds):
    chance = random.Random(0)
    for _ in range(300):
        text, start = "".join(chance.choices(LETTERS, k=8)), chance.randrange(6)
        part, other = text[start : start + 3], "".join(chance.choices(LETTERS, k=2))
        assert finds(chance.choice(SPELLINGS)(part), chance.choice(SPELLINGS)(text)), (part, text)
        assert not finds(other, text) or folded(other) in folded(text), (other, text)


def test_wildcards_are_text_and_a_search_has_a_limit(finds):
    assert [finds(part, "Müde") for part in ("Ü", "ü%", "ü_", "ü.", "M_de", "%", "ö")] == [True] + [False] * 6
    with pytest.raises(BadInput, match="at most 200"):
        finds("ü" * 201, "")
