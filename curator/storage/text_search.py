"""Comparing and finding text in any letter case, alike on SQLite and PostgreSQL.

SQLite folds the case of ASCII letters only, and PostgreSQL of those that its locale knows. So for the rest, the query
lists each letter's spellings.
"""

import re
import unicodedata
from collections import defaultdict
from functools import cache

from sqlalchemy import ColumnElement, SQLColumnExpression

from gazehatch.schemas.errors import BadInput

MAX_SEARCH_LENGTH = 200
LETTER = re.compile("ss|.[\u0300-\u036f]*", re.DOTALL)
"""One letter of folded text, with its accents. "ß" folds to two."""
ALPHABETS = range(0x80, 0x2000)
"""The code points of Latin, Greek and Cyrillic, some of whose letters have more than two cases."""


def folded(text: str) -> str:
    """The same for texts that differ only in letter case, or in whether an accent is a code point of its own."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def contains(column: SQLColumnExpression[str], text: str) -> ColumnElement[bool]:
    if len(text) > MAX_SEARCH_LENGTH:
        raise BadInput(f"Search for at most {MAX_SEARCH_LENGTH} characters.")
    if text.isascii() and not re.search("ss", text, re.IGNORECASE):
        return column.icontains(text, autoescape=True)
    letters = [_spellings(letter) for letter in LETTER.findall(folded(text))]
    # SQLite calls Python for a regular expression, so LIKE first rules out most rows by the ASCII letters.
    outline = "".join(re.sub("([%_/])", r"/\1", each[0]) if "".join(each).isascii() else "%" for each in letters)
    pattern = "".join(f"(?:{'|'.join(map(re.escape, each))})" for each in letters)
    return column.ilike(f"%{outline}%", escape="/") & column.regexp_match(pattern)


def _spellings(letter: str) -> list[str]:
    cases = {letter, letter.upper(), letter.title(), letter.title().swapcase()}
    cases.update(() if len(letter) == 1 and letter.isascii() else _unfolded().get(letter, ()))
    return sorted(cases | {unicodedata.normalize(form, case) for case in cases for form in ("NFC", "NFD")})


@cache
def _unfolded() -> dict[str, list[str]]:
    """The letters that fold to each, such as both Greek sigmas."""
    letters = defaultdict(list)
    for letter in map(chr, ALPHABETS):
        if letter.isupper() or letter.islower() or letter.istitle():
            letters[folded(letter)].append(letter)
    return letters
