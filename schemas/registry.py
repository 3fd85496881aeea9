"""Checks, tasks, importers, stages and release configurations by name: our own, and those of installed plugins."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib.metadata import entry_points
from typing import Any, Protocol, TypeVar

from gazehatch.schemas.errors import BadInput, Conflict, GazehatchError

PLUGIN_GROUP = "gazehatch.plugins"


class Named(Protocol):
    @property
    def name(self) -> str: ...


Item = TypeVar("Item", bound=Named)


class Registry(Mapping[str, Item]):
    """In the order of registration. Plugins load at the first look-up, so make none while a module is imported."""

    def __init__(self, kind: str, *built_in: Item) -> None:
        self.kind = kind
        self._items = {item.name: item for item in built_in}
        self._built_in_count = len(self._items)

    def register(self, item: Item) -> Item:
        if self._items.setdefault(item.name, item) is not item:
            raise Conflict(f"There is already a {self.kind} named {item.name!r}. Give yours another name.")
        return item

    def find(self, name: str) -> Item:
        """By a name that a user gave."""
        if name not in self:
            raise BadInput(f"There is no {self.kind} {name!r}. Choose from: {', '.join(self)}.")
        return self[name]

    def added(self) -> list[str]:
        """The names that plugins registered."""
        return list(self)[self._built_in_count :]

    def __getitem__(self, name: str) -> Item:
        self._load()
        return self._items[name]

    def __iter__(self) -> Iterator[str]:
        self._load()
        return iter(self._items)

    def __len__(self) -> int:
        self._load()
        return len(self._items)

    def _load(self) -> None:
        load_plugins()


@cache
def load_plugins() -> None:
    """A plugin is a module that registers what it adds when it is imported."""
    load_entry_points(PLUGIN_GROUP, lambda name, module: None)


def load_entry_points(group: str, adopt: Callable[[str, Any], object]) -> None:
    """`adopt` is given each one's name and object."""
    for plugin in entry_points(group=group):
        try:
            adopt(plugin.name, plugin.load())
        except Exception as error:
            raise GazehatchError(f"The plugin {plugin.name} failed to load ({error}). Fix or uninstall it.") from error
