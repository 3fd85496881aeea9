"""The configurations of a release: what `load_dataset(repo, NAME)` opens."""

from gazehatch.curator.release.configurations import faces, frames, look_ahead, markers, words
from gazehatch.curator.release.configurations.base import Configuration
from gazehatch.schemas.registry import Registry

CONFIGURATIONS: Registry[Configuration] = Registry(
    "configuration",
    frames.DEFAULT,
    frames.ALL,
    frames.PRIVATE,
    look_ahead.CONFIGURATION,
    markers.CONFIGURATION,
    words.CONFIGURATION,
    faces.CONFIGURATION,
    frames.LABELS,
)


def chosen(names: list[str]) -> list[Configuration]:
    """The named configurations and any that they extend. Labels come last: the first opens by default.

    Naming none, or only those that are made on request, adds all the usual ones.
    """
    usual = [each.name for each in CONFIGURATIONS.values() if not each.on_request]
    wanted = {*names, *(CONFIGURATIONS.find(name).extends for name in names)}
    wanted.update(usual if wanted.isdisjoint(usual) else ())
    return [*(each for each in CONFIGURATIONS.values() if each.name in wanted - {frames.LABELS.name}), frames.LABELS]
