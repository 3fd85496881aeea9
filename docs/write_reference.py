"""Writes reference.md from the commands, functions and columns, and the package's stub from its exports."""

import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import typer

import gazehatch
from gazehatch.cli import app
from gazehatch.curator.curation.flags import frame_columns
from gazehatch.curator.pipeline.stages import image_columns
from gazehatch.curator.query.catalogue import SESSION_COLUMNS
from gazehatch.schemas.columns.column import Column

PAGE = Path(__file__).with_name("reference.md")
STUB = Path(__file__).parents[1] / "gazehatch/__init__.pyi"
INTRODUCTION = """# Reference

Written from the code by `docs/write_reference.py`.

## Commands

Every command takes `-w`, `--workspace DIR`. It defaults to `GAZEHATCH_WORKSPACE` or else `./workspace`, and is created
on first use. A failure exits non-zero with its cause and remedy.
"""


def table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    names = list(header)
    lines = [names, ["---"] * len(names), *([str(cell).replace("|", "\\|") for cell in row] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def describe_commands(command: Any, words: str) -> Iterator[str]:
    if hasattr(command, "commands"):
        for name, child in command.commands.items():
            yield from describe_commands(child, f"{words} {name}")
        return
    shown = [each for each in command.params if "--workspace" not in each.opts and not each.hidden]
    arguments = [each for each in shown if each.param_type_name == "argument"]
    usage = " ".join([words, *(each.name.upper() + "..." * (each.nargs < 0) for each in arguments)])
    yield f"### `{usage}`\n\n{' '.join(command.help.split())}\n"
    rows = [
        (f"`{each.name.upper() if each in arguments else '`, `'.join(each.opts)}`", describe_parameter(each))
        for each in shown
        if each not in arguments or each.help
    ]
    if rows:
        yield table(("Takes", "Meaning"), rows)


def describe_parameter(parameter: Any) -> str:
    has_default = parameter.default is not None and not isinstance(parameter.default, bool)
    return f"{parameter.help or ''}{f' Default: `{parameter.default}`.' * has_default}".strip()


def describe_columns(columns: Iterable[Column]) -> str:
    return table(
        ("Column", "Type", "Unit", "Meaning"), ((f"`{c.name}`", f"`{c.type}`", c.unit, c.meaning) for c in columns)
    )


def describe_functions() -> str:
    rows = []
    for name in dir(gazehatch):
        found = getattr(gazehatch, name)
        if inspect.isfunction(found):
            words = []
            for each in inspect.signature(found).parameters.values():
                stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
                words.append(stars + each.name + "=" * (each.default is not each.empty))
            rows.append((f"`{name}({', '.join(words)})`", " ".join(found.__doc__.split("\n\n")[0].split())))
    return table(("Function", "Does"), rows)


def stub() -> str:
    """What type checkers and editors read, since the package loads its names on first use."""
    homes = sorted((module, name) for name, module in gazehatch._HOMES.items())
    lines = (f"from {module} import {name} as {name}\n" for module, name in homes)
    return "# Written by docs/write_reference.py.\n\n" + "".join(lines)


def reference() -> str:
    sections = (
        INTRODUCTION,
        *describe_commands(typer.main.get_command(app), "gazehatch"),
        "## Functions\n\nOf `gazehatch` in [Python](python.md), where `help` has the rest and the types.\n",
        describe_functions(),
        "## Columns\n\nWhat `gazehatch frames` writes. [Formats](formats.md#coordinates) gives the coordinates.\n",
        describe_columns(frame_columns()),
        "`frames` also has these of the session, `condition_NAME`, `answer_NAME` and whatever was added.\n",
        describe_columns(SESSION_COLUMNS),
        "A release adds the images.\n",
        describe_columns(image_columns()),
    )
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
    STUB.write_text(stub(), "utf-8")
