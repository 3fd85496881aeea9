"""Finding out, without writing anything, whether the configurations that a release asks for would have rows."""

from collections.abc import Container, Sequence

from gazehatch.curator.pipeline.on_request import NotStored
from gazehatch.curator.release.configurations import chosen
from gazehatch.curator.release.configurations.base import Configuration, SessionFrames
from gazehatch.curator.release.shards import typed_table
from gazehatch.schemas.errors import Conflict


def would_be_empty(name: str, summary: str) -> Conflict:
    return Conflict(f"The configuration {name} would be empty. It holds: {summary}")


class RowProbe:
    """It asks each configuration for rows until one person has given some, and reads no further than the first."""

    def __init__(self, names: list[str]) -> None:
        self.configurations = chosen(names)
        self.asked = [each for each in self.configurations if each.name in names]
        self.filled: set[str | None] = set()

    def unfilled(self) -> list[Configuration]:
        return [each for each in self.asked if self.filled.isdisjoint((each.name, each.extends or each.name))]

    def look(self, sessions: Sequence[SessionFrames], skipped: Container[str]) -> None:
        for each in self.configurations:
            is_open = any(each.name in (asked.name, asked.extends) for asked in self.unfilled())
            if is_open and each.name not in skipped and _has_rows(each, list(sessions)):
                self.filled.add(each.name)

    def refuse_empty(self) -> None:
        for each in self.unfilled():
            raise would_be_empty(each.name, each.summary)


def _has_rows(configuration: Configuration, sessions: list[SessionFrames]) -> bool:
    columns = configuration.columns()
    try:
        return any(len(typed_table(rows, columns)) for rows in configuration.rows(sessions))
    except NotStored:
        return True  # It has frames to cut, and only a build may do that.
