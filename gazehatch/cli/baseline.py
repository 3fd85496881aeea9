"""`evaluate`, `live-typing`, and the reference models of `baseline NAME` that need no PyTorch.

Each command imports its model when it runs, which keeps NumPy and `datasets` out of the others.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gazehatch.cli.options import PortOption

if TYPE_CHECKING:
    from gazehatch.baselines.report import BaselineReport

baselines = typer.Typer(help="Train and evaluate a reference model on a release.", no_args_is_help=True)
commands, live = typer.Typer(), typer.Typer()
commands.add_typer(baselines, name="baseline")
commands.add_typer(live)

ReleaseArgument = Annotated[
    str, typer.Argument(metavar="RELEASE", help="A release's folder, or a Hub name such as lab/gaze@1.2.0.")
]
OutputOption = Annotated[
    Path, typer.Option("--output", "-o", file_okay=False, help="The folder for report.html and report.json.")
]
UnusedWorkspace = Annotated[Path | None, typer.Option("--workspace", "-w", hidden=True)]
"""A baseline needs no workspace, but scripts pass one to every command."""
DistanceOption = Annotated[
    float | None, typer.Option(min=5, max=500, help="A measured viewing distance. Default: from the iris's size.")
]
WordsOption = Annotated[
    Path | None,
    typer.Option(exists=True, dir_okay=False, help="One word a line, commonest first. Default: 10,000 English words."),
]


@commands.command("evaluate")
def evaluate_file(
    predictions: Annotated[
        Path,
        typer.Argument(
            exists=True, dir_okay=False, help="CSV or Parquet: frame_id, and x_cm, y_cm or pitch_rad, yaw_rad."
        ),
    ],
    release: ReleaseArgument,
    output: OutputOption,
    split: Annotated[str | None, typer.Option(help="Default: every split that the file has a frame of.")] = None,
    angles: Annotated[
        Literal["normalized", "camera"],
        typer.Option(help="Whether pitch and yaw are as in normalized_gaze, or are those of gaze_direction."),
    ] = "normalized",
    workspace: UnusedWorkspace = None,
) -> None:
    """Score any model's predictions against a release, in centimetres and degrees."""
    from gazehatch.baselines.scoring.predictions import evaluate_predictions

    evaluate(evaluate_predictions, release, output, predictions, split, angles)


@baselines.command()
def geometric(release: ReleaseArgument, output: OutputOption, workspace: UnusedWorkspace = None) -> None:
    """Gaze from the reflection vectors by robust regression, in seconds and without PyTorch."""
    from gazehatch.baselines.geometric import evaluate_geometric

    evaluate(evaluate_geometric, release, output)


@baselines.command()
def locally_linear(
    release: ReleaseArgument,
    output: OutputOption,
    distance_cm: DistanceOption = None,
    workspace: UnusedWorkspace = None,
) -> None:
    """Gaze from the nearest calibration images, on the markers of a fixation study."""
    from gazehatch.baselines.calibrated.locally_linear_report import evaluate_locally_linear

    evaluate(evaluate_locally_linear, release, output, distance_cm)


@baselines.command()
def polynomial(
    release: ReleaseArgument,
    output: OutputOption,
    distance_cm: DistanceOption = None,
    workspace: UnusedWorkspace = None,
) -> None:
    """Gaze from the pupil's position by polynomials that six markers calibrate."""
    from gazehatch.baselines.calibrated.polynomial import evaluate_polynomial

    evaluate(evaluate_polynomial, release, output, distance_cm)


@baselines.command()
def typing(
    release: ReleaseArgument, output: OutputOption, words: WordsOption = None, workspace: UnusedWorkspace = None
) -> None:
    """Top-5 accuracy of the words typed by gaze in a keyboard study."""
    from gazehatch.baselines.calibrated.typing_report import evaluate_typing

    evaluate(evaluate_typing, release, output, words)


@live.command()
def live_typing(words: WordsOption = None, port: PortOption = 8001, workspace: UnusedWorkspace = None) -> None:
    """Calibrate with this computer's camera, and then type by gaze. Nothing is saved."""
    from gazehatch.baselines.calibrated.live import create_typing_app
    from gazehatch.baselines.calibrated.words import Vocabulary, read_words
    from gazehatch.server.running import running

    with suppress(KeyboardInterrupt), running(create_typing_app(Vocabulary(read_words(words))), port) as url:
        typer.echo(f"Open {url}/ in a browser on this computer. Press Ctrl-C to stop.")
        while True:
            time.sleep(1)


def evaluate(baseline: Callable[..., "BaselineReport"], release: str, output: Path, *options: object) -> None:
    from gazehatch.baselines.release import ReleaseReader

    finish(baseline(ReleaseReader(release), *options), output)


def finish(report: "BaselineReport", output: Path) -> None:
    page = report.write(output)
    for heading, text in report.headline_texts().items():
        typer.echo(f"{heading}: {text}")
    for warning in report.warnings:
        typer.echo(warning)
    if report.synthetic:
        typer.echo("These figures are from simulated data.")
    typer.echo(f"Report: {page}")
