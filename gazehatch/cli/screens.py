"""The screen library's commands."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

from gazehatch.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, open_workspace
from gazehatch.cli.output import print_rows, progress_bar, warn_of_obstacles
from gazehatch.curator import services
from gazehatch.schemas.errors import BadInput

TABLE_FIELDS = ("name", "dark", "luminance", "source", "blocked")
TABLE_ROWS = 500

commands = typer.Typer()
screens = typer.Typer(help="The pictures shown behind the target.", no_args_is_help=True)
commands.add_typer(screens, name="screens")

ScreensArgument = Annotated[list[str], typer.Argument(help="Each a screen's name, its hash or the start of its hash.")]


@screens.command("import")
def import_screens(
    paths: Annotated[list[Path], typer.Argument(help="Screenshots, or folders, zips or Parquet files of them.")],
    licence: Annotated[str, typer.Option(help="A note on the pictures' rights, kept with each.")] = "not stated",
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Add PNG, JPEG and WebP screenshots, WebUI's or your own."""
    shots = services.screens.find_shots(paths)
    results = services.screens.add_screens(open_workspace(workspace, create=True), shots, licence)
    services.screens.require_usable(_report(results, "Importing", total=None))


@screens.command()
def fetch(
    count: Annotated[int, typer.Option(min=1, help="How many WebUI screens of this shape to end up with.")] = 2000,
    shape: Annotated[Literal["phone", "tablet", "desktop"], typer.Option(help="What participants will use.")] = "phone",
    accept_terms: Annotated[bool, typer.Option("--accept-terms", "--yes", help="Accept without being asked.")] = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Download WebUI screenshots from the Hugging Face Hub. Run it again to go on after a break."""
    opened = open_workspace(workspace, create=True)
    missing = count - services.screens.count_webui_screens(opened, shape)
    if missing > 0:
        typer.echo(services.screens.WEBUI_TERMS)
        if not accept_terms and not typer.confirm("Do you accept WebUI's terms?"):
            raise BadInput("Nothing was downloaded, because WebUI's terms were not accepted.")
        if _report(services.screens.fetch_webui(opened, shape, missing), "Fetching", total=missing)["added"] < missing:
            typer.echo(f"WebUI's Parquet form has no more {shape} screens.")
    typer.echo(f"The library has {services.screens.count_webui_screens(opened, shape)} {shape} screens from WebUI.")


@screens.command("list")
def list_library(as_json: JsonOption = False, workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """List the screens that were imported or fetched."""
    opened = open_workspace(workspace)
    warn_of_obstacles(opened)
    if as_json:
        print_rows(services.screens.list_library(opened, services.screens.LISTED_FIELDS), as_json)
        return
    listed = services.screens.list_library(opened, ("sha256", *TABLE_FIELDS), TABLE_ROWS)
    rows = [{"hash": screen.pop("sha256")[:12]} | screen for screen in listed]
    print_rows(rows, as_json, empty=services.screens.starter_notice(opened) or "")
    if (total := services.screens.count(opened)) > TABLE_ROWS:
        typer.echo(f"These are the first {TABLE_ROWS} of {total:,}. --json lists them all.")


@screens.command()
def starter(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write to.")],
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Write the starter set as JPEG files, to look through or to import beside your own."""
    with progress_bar("Drawing") as show_progress:
        written = services.screens.write_starter_set(output, show_progress)
    typer.echo(f"Wrote {written} pages to {output}.")


@screens.command()
def block(names: ScreensArgument, workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Never draw these screens again. Sessions that showed them are not affected.

    It is refused if a study would be left without the dark or the light screens that it needs.
    """
    services.screens.set_blocked(open_workspace(workspace), names, blocked=True)
    typer.echo(f"Blocked {', '.join(names)}.")


@screens.command()
def unblock(names: ScreensArgument, workspace: WorkspaceOption = DEFAULT_WORKSPACE) -> None:
    """Let blocked screens be drawn again."""
    services.screens.set_blocked(open_workspace(workspace), names, blocked=False)
    typer.echo(f"Unblocked {', '.join(names)}.")


def _report(results: Iterable["services.screens.ImportResult"], activity: str, total: int | None) -> Counter[str]:
    verdicts: Counter[str] = Counter()
    with progress_bar(activity) as show_progress:
        for result in results:
            verdicts[result.verdict] += 1
            show_progress(verdicts["added"], total)
            if result.verdict == "refused":
                typer.echo(f"Skipped {result.path}: {result.reason}.", err=True)
    skipped = ", ".join(f"{number} {verdict}" for verdict, number in verdicts.items() if verdict != "added")
    typer.echo(f"Screens added: {verdicts['added']}." + (f" Skipped: {skipped}." if skipped else ""))
    return verdicts
