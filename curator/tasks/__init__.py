"""One module a task. Other code asks a `Task` what it does, and never compares its name."""

from typing import Any

from gazehatch.curator.tasks import fixation, keyboard, look_ahead, pursuit
from gazehatch.curator.tasks.task import Task
from gazehatch.schemas.errors import BadInput, Conflict
from gazehatch.schemas.protocol import Protocol
from gazehatch.schemas.protocol_texts import PAGE_TEXTS
from gazehatch.schemas.registry import Registry

TASKS: Registry[Task[Any]] = Registry("task", pursuit.TASK, fixation.TASK, keyboard.TASK, look_ahead.TASK)


def tasks_of(protocol: Protocol) -> list[Task[Any]]:
    """Those that are installed, in the protocol's order."""
    return [TASKS[name] for name in protocol.tasks if name in TASKS]


def missing_tasks(protocol: Protocol) -> list[str]:
    return [name for name in protocol.tasks if name not in TASKS]


def require_tasks(protocol: Protocol) -> None:
    """Curators can still look at a study with a task missing, but nobody may take part in it."""
    if missing := missing_tasks(protocol):
        raise Conflict(f"The study's task {missing[0]!r} is not installed. Please tell the research team.")


def shows_screenshots(protocol: Protocol) -> bool:
    return any(task.shows_screenshots for task in tasks_of(protocol))


def recorded_tasks() -> dict[str, Task[Any]]:
    """The installed tasks, by the name that plans, logs and the `task` column have."""
    return {task.recorded_name: task for task in TASKS.values()}


def recorded_task(name: str) -> Task[Any]:
    known = recorded_tasks()
    if name not in known:
        raise BadInput(f"There is no task {name!r}. Choose from: {', '.join(known)}.")
    return known[name]


def tasks_released_in(configuration: str) -> list[str]:
    """The values of the `task` column from which a release configuration is made."""
    return [name for name, task in recorded_tasks().items() if task.configuration == configuration]


def default_texts() -> dict[str, str]:
    """Every text of the participant's pages."""
    return PAGE_TEXTS | {name: text for task in TASKS.values() for name, text in task.texts.items()}
