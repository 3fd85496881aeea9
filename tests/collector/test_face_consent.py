"""The separate choice for pictures of the whole face."""

import pytest
from pydantic import ValidationError

from gazehatch.curator.privacy.consent import consent_text
from gazehatch.schemas.protocol import Consent, Protocol
from gazehatch.schemas.tables.studies import Participant
from tests.fixtures.participant_page import advance, wait_for_step

PROMISE = "Pictures of your whole face stay with the research team."


def test_a_study_that_does_not_ask_promises_and_keeps_faces_for_its_team(new_study, new_visitor, rows):
    link = new_study()
    assert new_visitor(link).join(audience="public", share_faces=True).status_code == 400
    new_visitor(link).join(audience="public")
    (stored,) = rows(Participant)
    assert stored.face_audience == "team" and PROMISE in stored.consent_text


def test_a_form_that_asks_never_promises_otherwise():
    earlier = f"We record you. {PROMISE}"
    assert consent_text(Protocol(consent=Consent(text=earlier))) == earlier
    asking = consent_text(Protocol(consent=Consent(text=earlier, faces="ask")))
    assert PROMISE not in asking and "unless you tick" in asking
    with pytest.raises(ValidationError, match=r"put \{faces\} in the text"):
        Consent(text="Ihr Gesicht bleibt bei uns.", faces="ask")


@pytest.mark.parametrize(
    ("ticks", "audience", "words"), [(False, "team", "This research team only"), (True, "gated", "Also researchers")]
)
def test_the_box_starts_unticked_and_the_copy_says_what_was_chosen(
    new_page, url, short_study, rows, ticks, audience, words
):
    page = new_page()
    page.goto(url + short_study(consent={"faces": "ask"}))
    advance(page, "consent")
    assert not page.is_checked("[name=share_faces]")
    page.check("[name=audience][value=gated]")
    page.set_checked("[name=share_faces]", ticks)
    page.check("[name=agreed]")
    page.click("button[type=submit]")
    wait_for_step(page, "receipt")
    (stored,) = rows(Participant)
    assert (stored.audience, stored.face_audience) == ("gated", audience)
    for path in ("", "/consent.txt"):
        copy = page.request.get(page.get_attribute("#personal-link", "href") + path).text()
        assert f"Who may have pictures of your whole face: {words}" in copy
