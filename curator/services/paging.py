"""Lists that are shown a page at a time."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Page:
    number: int
    """From 1."""
    size: int
    total: int
    """Items in the whole list."""

    @classmethod
    def nearest(cls, number: int, size: int, total: int) -> Self:
        """A list can shrink under the page that shows it, so a number past its end gives the last page."""
        return cls(max(min(number, -(-total // size)), 1), size, total)

    @property
    def offset(self) -> int:
        return (self.number - 1) * self.size

    @property
    def last(self) -> int:
        return self.nearest(self.total, self.size, self.total).number
