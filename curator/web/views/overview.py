"""A study's overview."""

from flask import request, url_for
from flask.typing import ResponseReturnValue

from gazehatch.curator import services
from gazehatch.curator.web.blueprint import STUDY, done, pages, render, workspace


@pages.get(STUDY)
def overview(study_id: int) -> str:
    obstacles = services.obstacles.warnings(workspace(), study_id)
    return render("overview", obstacles=obstacles, **services.overview.of_study(workspace(), study_id))


@pages.get(f"{STUDY}/geometric")
def geometric(study_id: int) -> str:
    """It reads a sample of every session, so the overview asks for it after it has loaded."""
    return render("geometric", geometric=services.overview.check_gaze(workspace(), study_id))


@pages.post(f"{STUDY}/retry")
def retry_failed(study_id: int) -> ResponseReturnValue:
    services.overview.retry_failed(workspace(), study_id, request.form.get("subject"))
    return done("The server will try again in a moment.", url_for(".overview", study_id=study_id))
