"""Deciding and undoing, from any page."""

from flask import request
from flask.typing import ResponseReturnValue
from flask_login import current_user

from gazehatch.curator.services import review
from gazehatch.curator.services.subjects import Subject
from gazehatch.curator.web.blueprint import done, pages, workspace
from gazehatch.schemas.contract import validating
from gazehatch.schemas.errors import BadInput

# More than any page sends. They bound the work that one request can ask for.
MAX_SUBJECTS = 300
MAX_VERDICTS = 2


@pages.post("/decisions")
def add_decisions() -> ResponseReturnValue:
    """`ruling` is `accept` or `reject`, with `:flag` to clear or raise a flag. A space separates two."""
    form = request.form
    if not 0 < len(form.getlist("target")) <= MAX_SUBJECTS:
        raise BadInput(f"Select from 1 to {MAX_SUBJECTS} things to decide on.")
    with validating("The selection"):
        subjects = [Subject.model_validate_json(field) for field in form.getlist("target")]
    words = [word.partition(":") for word in form["ruling"].split(maxsplit=MAX_VERDICTS - 1)]
    verdicts = [(verdict, flag or None) for verdict, _, flag in words]
    effect = review.decide(workspace(), subjects, verdicts, by=current_user.name, note=form.get("note", ""))
    return done(effect.message, undo=effect.decision_ids)


@pages.post("/decisions/undo")
def undo_decisions() -> ResponseReturnValue:
    return done(review.undo(workspace(), request.form.getlist("decision", type=int), by=current_user.name).message)
