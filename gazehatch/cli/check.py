"""`check`."""

from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from typing import Annotated

import typer

import gazehatch
from gazehatch.cli.options import DEFAULT_WORKSPACE, JsonOption, WorkspaceOption, YesOption, open_workspace, require
from gazehatch.cli.output import print_rows, progress_bar
from gazehatch.curator import services
from gazehatch.schemas.counting import counted
from gazehatch.schemas.errors import BadInput, GazehatchError

commands = typer.Typer()

EXPLANATIONS = {
    "missing": "is missing",
    "altered": "no longer matches its checksum",
    "orphan": "is an orphan: the database does not know it",
    "database": "(the database is damaged)",
}


@commands.command()
def check(
    repair: Annotated[
        bool,
        typer.Option("--repair", help="Recover orphaned uploads, delete leftovers, and have `process` redo damage."),
    ] = False,
    discard_orphans: Annotated[
        bool, typer.Option("--discard-orphans", help="Repair, and then delete the orphans that are left.")
    ] = False,
    even_strangers: Annotated[
        bool, typer.Option("--even-strangers", help="Also discard recordings of people whom the database lacks.")
    ] = False,
    yes: YesOption = False,
    as_json: JsonOption = False,
    workspace: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Verify the database, the files and their checksums against each other."""
    if even_strangers and not discard_orphans:
        raise BadInput("--even-strangers goes with --discard-orphans.")
    opened = open_workspace(workspace)

    def may_discard(bar: ExitStack, orphans: list[str]) -> bool:
        bar.close()  # It would draw over the question.
        typer.echo("\n".join(orphans), err=True)
        require(yes, f"Delete {counted(len(orphans), 'orphan')}? Each may be the only copy.")
        return True

    if repair or discard_orphans:
        with ExitStack() as bar:
            advance = bar.enter_context(progress_bar("Checking"))
            discard = discard_orphans and partial(may_discard, bar)
            done = gazehatch.repair(opened, discard_orphans=discard, even_strangers=even_strangers, on_progress=advance)
        typer.echo(
            f"Recovered {counted(done.recovered_clips, 'clip')}; deleted {counted(done.deleted_files, 'file')}; "
            f"left {counted(done.sessions_to_process, 'damaged session')} to process.",
            err=True,
        )
        if done.discarded_orphans:
            typer.echo(f"Discarded {counted(done.discarded_orphans, 'orphan')}.", err=True)
        report = done.report
    else:
        with progress_bar("Checking") as advance:
            report = gazehatch.check(opened, on_progress=advance)
    for line in (*services.withdrawal.reminders(opened), *services.obstacles.warnings(opened), *report.findings):
        typer.echo(line, err=True)
    if report.unfinished:
        writes = counted(len(report.unfinished), "unfinished write")
        typer.echo(f"Passed over {writes}, which nothing depends on and --repair deletes.", err=True)
    if as_json:
        print_rows([asdict(problem) for problem in report.problems], as_json)
    elif not report.problems:
        typer.echo(f"The workspace is intact: {counted(report.files, 'file')} checked against the database.")
    fail_on(
        report.problems,
        "--repair recovers orphaned uploads and redoes derived files, and --discard-orphans deletes other orphans. "
        "Put any other file back from a backup.",
    )


def fail_on(problems: list["services.maintenance.Problem"], remedy: str) -> None:
    for problem in problems:
        typer.echo(f"{problem.key} {EXPLANATIONS[problem.kind]}", err=True)
    if problems:
        raise GazehatchError(f"Found {counted(len(problems), 'problem')}. {remedy}")
