"""A rig: its TOML file, the options that override it, and what its pattern and table say of each file."""

import os
import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from math import isfinite
from pathlib import Path
from typing import Any

from gazehatch.curator.csv_reader import CsvRow, normal_name, read_rows
from gazehatch.curator.importers.file_names import as_spelt, folded
from gazehatch.schemas.contract import validating
from gazehatch.schemas.errors import BadInput, NotFound
from gazehatch.schemas.rig import Rig

MAX_RIG_BYTES = 2**20
FIELD = re.compile(r"\{(\w+)\}")
NOT_CONDITIONS = ("file", "participant", "split", "log", "video_start", "stem")


def read_rig(path: Path | None, overrides: Mapping[str, Any]) -> Rig:
    """Options that are None leave the file's value. A log that is given as an option is a plain path."""
    given = {name: value for name, value in overrides.items() if value is not None}
    if "log" in given:
        given["log"] = Path(given["log"]).absolute().as_posix()
    with validating("Options" if path is None else path.name):
        rig = Rig.model_validate((_read_toml(as_spelt(path)) if path else {}) | given)
    if rig.columns:
        _ = rig.setup  # Refused once, and not for each file.
    return rig


def _read_toml(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise NotFound(f"There is no rig file {path}.")
    if path.stat().st_size > MAX_RIG_BYTES:
        raise BadInput(f"{path.name} is larger than {MAX_RIG_BYTES >> 20} MiB, so it is no rig file.")
    try:
        written = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise BadInput(f"{path.name} is not valid TOML in UTF-8: {error}.") from error
    fields = {normal_name(key): value for key, value in written.items()}
    for key in fields.keys() - Rig.model_fields.keys():
        known = get_close_matches(key, Rig.model_fields, 1) or Rig.model_fields
        raise BadInput(f"{path.name} has an unknown key {key!r}. Is it meant to be {' or '.join(known)}?")
    for key in ("files", "images"):
        if isinstance(fields.get(key), str):
            fields[key] = path.parent / fields[key]
    if isinstance(conditions := fields.get("conditions"), dict):
        fields["conditions"] = {name: _as_field(name, value) for name, value in conditions.items()}
    return fields


def _as_field(name: str, value: Any) -> Any:
    """TOML has dates and NaN, which the JSON that stores conditions lacks. An ID is text, even if it is a number."""
    return value if isinstance(value, int | float) and isfinite(value) and name not in NOT_CONDITIONS else str(value)


@dataclass(frozen=True)
class FileDetails:
    fields: dict[str, Any] = field(default_factory=dict)

    @property
    def conditions(self) -> dict[str, Any]:
        return {name: value for name, value in self.fields.items() if name not in NOT_CONDITIONS and name[:1] != "_"}

    @property
    def video_start(self) -> float | None:
        """A name's field is text."""
        if (written := self.fields.get("video_start")) is None:
            return None
        with suppress(ValueError):
            if isfinite(start := float(written)):
                return start
        raise BadInput(f"its video_start is {written!r}, which is not a finite number.")

    def fill(self, template: str) -> str:
        """Braces that name no field are part of the name."""
        return FIELD.sub(lambda found: str(self.fields.get(found[1], found[0])), template)


class RigFiles:
    """Each file's participant and conditions: the rig's own, then its pattern's, then its table's."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig

    def details(self, path: Path) -> FileDetails:
        named, listed = self._named(path), self._listed(path)
        if named is None:
            raise BadInput(f"its name does not fit the rig's name_pattern, {self._rig.name_pattern!r}.")
        if listed is None:
            raise BadInput(f"{self._rig.files} has no row for it. Add one, or leave the file out.")
        return FileDetails(self._rig.conditions | {"stem": path.stem} | named | listed)

    def describes(self, path: Path) -> bool:
        return self._named(path) is not None and self._listed(path) is not None

    def _named(self, path: Path) -> dict[str, str] | None:
        if self._rig.name_pattern is None:
            return {}
        whole = unicodedata.normalize("NFC", os.path.abspath(path)).replace("\\", "/")  # noqa: PTH100 (keeps links)
        found = self._pattern.search(whole) or self._pattern.search(whole.removesuffix(path.suffix))
        if found and path.suffix and any(value.endswith(path.suffix) for value in found.groupdict().values()):
            found = self._pattern.search(whole.removesuffix(path.suffix))
        return found and found.groupdict()

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        parts, seen = [], set()
        for index, part in enumerate(FIELD.split(unicodedata.normalize("NFC", self._rig.name_pattern or ""))):
            if index % 2 == 0:
                parts.append("[^/]*".join(map(re.escape, part.split("*"))))
            elif not part.isidentifier():
                raise BadInput(f"The field {{{part}}} of name_pattern must start with a letter.")
            else:
                parts.append(f"(?P={part})" if part in seen else f"(?P<{part}>[^/]+?)")
                seen.add(part)
        return re.compile(f"/{''.join(parts)}$", re.IGNORECASE)

    def _listed(self, path: Path) -> dict[str, Any] | None:
        """A row names the end of its file's path, and the longest match wins."""
        if self._rig.files is None:
            return {}
        parts = tuple(map(folded, Path(os.path.abspath(path)).parts))  # noqa: PTH100
        rows = next((self._rows[parts[at:]] for at in range(len(parts)) if parts[at:] in self._rows), [])
        if len(rows) > 1:
            raise BadInput(f"{self._rig.files.name} lists it twice, on lines {rows[0].line} and {rows[1].line}.")
        if not rows:
            return None
        if rows[0].cells.get("participant") == "":
            raise BadInput(f"{self._rig.files.name}, line {rows[0].line}: participant is empty. Fill it in.")
        return {normal_name(name) or name: cell for name, cell in rows[0].cells.items() if cell not in ("", None)}

    @cached_property
    def _rows(self) -> dict[tuple[str, ...], list[CsvRow]]:
        table = as_spelt(self._rig.files or Path())
        if not table.is_file():
            raise NotFound(f"The rig's table of files, {table}, does not exist.")
        rows, optional = defaultdict(list), ("participant", "video_start")
        for row in read_rows(table, ["file", "participant"], ["video_start"], optional=optional, others=True):
            parts = row.cells["file"].replace("\\", "/").split("/")
            rows[tuple(folded(part) for part in parts if part not in ("", ".", ".."))].append(row)
        return dict(rows)
