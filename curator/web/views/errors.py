"""Refusals and failures, as a page or as the JSON that a form shows."""

import logging

from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from pyarrow import ArrowInvalid
from werkzeug.exceptions import HTTPException

from gazehatch.curator.services.failures import explain_disk_error
from gazehatch.curator.web.blueprint import pages, render, wants_json
from gazehatch.schemas.errors import Conflict, GazehatchError, NotFound, Overtaken

TITLES = {
    401: "Signed out",
    403: "Only a curator can do that",
    404: "Not found",
    409: "That cannot be done now",
    500: "Something went wrong",
    507: "The server cannot write to its disk",
}

log = logging.getLogger(__name__)


@pages.get("/<path:_unknown>")
def unknown(_unknown: str) -> ResponseReturnValue:
    raise NotFound("There is no page at this address.")


@pages.errorhandler(Exception)
def explain(error: Exception) -> ResponseReturnValue:
    match error:
        case _ if disk_problem := explain_disk_error(error):
            log.error("%s", disk_problem)
            status, message = 507, disk_problem
        case GazehatchError():
            status = 404 if isinstance(error, NotFound) else 409 if isinstance(error, Conflict) else 400
            message = str(error)
        case CSRFError():
            status, message = 400, "This page is from an earlier sign-in, so nothing was changed. Reload it."
        case HTTPException():
            status, message = error.code or 400, error.description or error.name
        case FileNotFoundError() | ArrowInvalid():
            status = 409
            message = "A file has just changed or is damaged. Reload; if that fails, run `gazehatch check`."
        case _:
            log.exception("A curator's page failed")
            status, message = 500, "The server's log has the details. Try again."
    if wants_json():
        return {"error": message, "can_overrule": isinstance(error, Overtaken)}, status
    return render("error", title=TITLES.get(status, "That did not work"), message=message), status
