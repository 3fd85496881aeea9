"""Refusals and failures, as a page or as the JSON that a form shows."""

import logging

from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from pyarrow import ArrowInvalid
from werkzeug.exceptions import HTTPException

from gazehatch.curator.services.failures import explain_disk_error
from gazehatch.curator.web.blueprint import pages, render, wants_json
from gazehatch.curator.web.masking import masked
from gazehatch.curator.web.wording import code_pieces, explained, for_page, invalid_fields
from gazehatch.schemas.errors import Conflict, GazehatchError, NotFound, Overtaken

TITLES = {
    401: "Signed out",
    403: "Only a curator can do that",
    404: "Not found",
    409: "That cannot be done now",
    500: "Something went wrong",
    507: "The server cannot write to its disk",
}
HTTP_MESSAGES = {413: "That is more text than a form can take, so nothing was changed. Shorten it."}

log = logging.getLogger(__name__)


@pages.get("/<path:_unknown>")
def unknown(_unknown: str) -> ResponseReturnValue:
    raise NotFound("There is no page at this address.")


@pages.errorhandler(Exception)
def explain(error: Exception) -> ResponseReturnValue:
    match error:
        case _ if disk_problem := explain_disk_error(error):
            log.error("%s", disk_problem)
            status, message = 507, for_page(disk_problem)
        case GazehatchError():
            status = 404 if isinstance(error, NotFound) else 409 if isinstance(error, Conflict) else 400
            message = explained(error)
        case CSRFError():
            status, message = 400, "This page is from an earlier sign-in, so nothing was changed. Reload it."
        case HTTPException():
            status, message = error.code or 400, _http_message(error)
        case FileNotFoundError() | ArrowInvalid():
            status = 409
            message = for_page("A file has just changed or is damaged. Reload; if that fails, run `gazehatch check`.")
        case _:
            log.exception("A curator's page failed")
            status, message = 500, "The server's log has the details. Try again."
    if wants_json() and isinstance(error, Overtaken) and error.resend:
        return {"error": message, "headline": error.headline, "changes": error.changes, "resend": error.resend}, status
    if wants_json():
        return {"error": "".join(code_pieces(message)), "fields": invalid_fields(error)}, status
    return render("error", title=TITLES.get(status, "That did not work"), message=masked(message, is_free=True)), status


def _http_message(error: HTTPException) -> str:
    """Werkzeug's own descriptions speak of browsers and proxies."""
    if error.description and error.description != type(error).description and not isinstance(error, KeyError):
        return error.description
    return HTTP_MESSAGES.get(error.code or 0, "The page sent something that cannot be read. Reload it.")
