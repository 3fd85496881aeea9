"""Browsing and blocking screens."""

from flask import Response, request
from flask.typing import ResponseReturnValue

from gazehatch.curator import services
from gazehatch.curator.web.blueprint import done, page_number, pages, render, workspace


@pages.get("/screens")
def screens() -> str:
    view, search = request.args.get("view", "all"), request.args.get("q", "").strip()
    gallery = services.screens.gallery(workspace(), view, search, page_number(), starter="starter" in request.args)
    return render("screens", view=view, search=search, obstacles=services.obstacles.warnings(workspace()), **gallery)


@pages.get("/screens/<sha256>.jpg")
def screen_image(sha256: str) -> Response:
    image = services.screens.jpeg(workspace(), sha256)
    return Response(image, mimetype="image/jpeg", headers={"Cache-Control": "private, max-age=86400"})


@pages.post("/screens/blocked")
def block_screen() -> ResponseReturnValue:
    blocked = request.form["blocked"] == "yes"
    services.screens.set_blocked(workspace(), [request.form["sha256"]], blocked)
    return done("Blocked. No later session will show it." if blocked else "Unblocked. Sessions may show it again.")
