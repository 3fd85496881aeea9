"""Contact sheets."""

from flask import request

from gazehatch.curator.services import sheets
from gazehatch.curator.web.blueprint import STUDY, pages, render, workspace


@pages.get(f"{STUDY}/flags/<flag>")
def sheet(study_id: int, flag: str) -> str:
    asked = request.args
    only, sort = asked.get("session"), asked.get("sort", "")
    position = sheets.Position(asked.get("start", ""), max(asked.get("row", 0, int), 0), asked.get("value", type=float))
    found = sheets.contact_sheet(workspace(), study_id, flag, only, position, sort)
    return render("sheet", flag=flag, only=only, sort=sort, **found)
