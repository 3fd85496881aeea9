"""The blueprint, and what its pages need from the request."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from flask import Blueprint, current_app, flash, g, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from gazehatch.curator import services
from gazehatch.curator.web.masking import masked

pages = Blueprint("curator", __name__, url_prefix="/curator", template_folder="templates", static_folder="static")

ROW_ID = "int(max=2147483647)"
STUDY = f"/studies/<{ROW_ID}:study_id>"


def workspace() -> services.workspaces.Workspace:
    """As the signed-in account may see it."""
    return g.get("workspace") or current_app.extensions[pages.name]


def enter_study(study_id: int) -> None:
    """Make the study `g.study`, so that the page names it, marks it if simulated and shows its reminders.

    It is done before every view whose route has a `study_id`.
    """
    g.study, g.reminders = services.overview.header(workspace(), study_id)


def render(template: str, **context: Any) -> str:
    curator = getattr(current_user, "name", None)
    return render_template(f"curator/{template}.html", curator=curator, query=_query, here=_here, **masked(context))


def _query(**changes: object) -> str:
    """This page's query with other values. None removes one."""
    values = {name: value for name, value in (request.args.to_dict() | changes).items() if value not in (None, "")}
    return f"?{urlencode(values)}" if values else ""


def _here(**changes: object) -> str:
    return request.script_root + request.path + _query(**changes)


def page_number() -> int:
    return request.args.get("page", 1, type=int)


def wants_json() -> bool:
    return request.accept_mimetypes.best == "application/json"


def local(path: str) -> str:
    """The path if it is one of this app's, so that no link can send a curator elsewhere."""
    home = url_for("curator.home")
    return path if path.startswith(home) and path.isprintable() else home


def done(message: str | None, location: str | None = None, undo: Sequence[int] = ()) -> ResponseReturnValue:
    """End a change: say what happened on the next page, which by default is the one that the form names."""
    if message:
        flash({"text": message, "undo": list(undo)})  # type: ignore[arg-type]
    location = location or local(request.form.get("next", ""))
    return {"location": location} if wants_json() else redirect(location, 303)
