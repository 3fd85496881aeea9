import re

import pytest

import gazehatch as gh
from gazehatch.curator.privacy.consent import LAPTOP
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.schemas.tables.studies import Participant
from gazehatch.schemas.tables.visits import Visit
from tests.web.conftest import Curator

QUESTIONS = [{"name": "glasses", "text": "Glasses?", "choices": ["No", "Yes"]}]


def test_consent_is_stored_as_shown_and_can_be_saved(new_study, new_visitor, rows):
    consent = {"contact": "lab@example.org", "ethics_approval": "IRB 7"}
    person = new_visitor(new_study(consent=consent, data={"retention_days": 400}))
    path = person.join(audience="gated").json["personal_path"]
    (stored,) = rows(Participant)
    assert stored.audience == "gated"
    assert re.search(r"can identify you.*\d+ MB.*400 days.*IRB 7.*lab@example.org", stored.consent_text, re.S)
    assert re.search(r"measurements of your face[^.]* stay until you withdraw", stored.consent_text)
    copy = person.client.get(f"{path}/consent.txt").text
    assert stored.consent_text in copy and path in copy and "version 1" in copy
    assert person.token not in str(vars(rows(Visit)[0]))


@pytest.mark.parametrize(
    ("changes", "status"),
    [
        ({"agreed": False}, 400),
        ({"eligible": False}, 400),
        ({"audience": "public"}, 400),
        ({"recruiting_id": "x" * 201}, 400),
        ({"recruiting_id": "x" * 100_000}, 413),
        ({"consent_version": "older"}, 409),
    ],
)
def test_nobody_joins_without_valid_consent(new_study, new_visitor, rows, changes, status):
    assert new_visitor(new_study(consent={"audiences": ["team"]})).join(**changes).status_code == status
    assert rows(Participant) == []


def test_a_full_study_turns_people_away(new_study, new_visitor):
    link = new_study(recruiting={"cap": 1})
    assert [new_visitor(link).join().json.get("error") for _ in range(2)] == [None, "full"]


def test_a_closed_study_lets_only_the_open_session_finish(new_study, new_visitor, gazehatch):
    person = new_visitor(new_study(sessions=2))
    person.join()
    person.open_session()
    gazehatch("study", "close")
    assert new_visitor(person.link_token).join().json["error"] == "closed"
    person.finish_session()
    assert person.open_session().json["error"] == "closed"
    gazehatch("study", "open", "pilot")
    assert person.open_session().status_code == 200


def test_a_new_set_up_does_not_end_the_sitting_of_a_closed_study(new_study, new_visitor, gazehatch):
    person = new_visitor(new_study(sessions=2))
    person.join()
    person.open_session()
    person.upload(0)
    assert "This stops 1 participant with sessions left" in gazehatch("study", "close").out
    assert [clip["ordinal"] for clip in person.open_session(LAPTOP).json["plan"]["clips"]] == [1]
    person.upload(1)
    assert person.state["refusal"] == person.open_session(LAPTOP).json["error"] == "closed"


def test_closing_to_new_people_lets_those_who_joined_finish(new_study, new_visitor, gazehatch, workspace):
    link = new_study(sessions=2)
    new_visitor(link).join(recruiting_id="A")
    assert "closed to new people" in gazehatch("study", "close", "--keep-enrolled").out
    assert [new_visitor(link).join(**each).json["error"] for each in ({}, {"recruiting_id": "B"})] == ["closed"] * 2
    on_second_device = new_visitor(link)
    on_second_device.join(recruiting_id="A")
    on_second_device.finish_session()
    assert not gh.close_study(workspace).keeps_enrolled and on_second_device.state["refusal"] == "closed"
    assert gh.close_study(workspace, keep_enrolled=True).closed and gh.list_studies(workspace)[0]["keeps_enrolled"]
    on_second_device.finish_session()
    assert on_second_device.state["completion"]
    assert not gh.open_study(workspace).keeps_enrolled


def test_a_clip_that_is_left_out_stays_out_and_lets_the_session_end(visitor, rows, workspace):
    def skip(ordinal, reason="face"):
        path = f"/sessions/{visitor.session['id']}/skipped/{ordinal}"
        return visitor.send("PUT", path, json={"reason": reason}).status_code

    assert [skip(7), skip(0, "bored"), skip(0), skip(0, "slow")] == [404, 400, 200, 200]
    assert (visitor.open_session().json["skipped"], visitor.state["completion"]) == ([0], None)
    assert [clip["ordinal"] for clip in visitor.open_session(LAPTOP).json["plan"]["clips"]] == [1]
    visitor.upload(1)
    assert (skip(1), visitor.state["rounds_done"]) == (200, 1)
    first, second = sorted(rows(RecordingSession), key=lambda each: each.number)
    assert "1 left out because the eyes were lost" in Curator(workspace).get(f"sessions/{first.id}").text
    assert second.skipped == {}


def test_questions_come_before_sessions_and_take_only_their_choices(new_study, new_visitor, rows):
    person = new_visitor(new_study(questions=QUESTIONS))
    person.join()
    assert person.open_session().status_code == 409
    tries = [{}, {"glasses": "My name is Ada"}, {"glasses": "No"}, {"glasses": "No"}, {"glasses": "Yes"}]
    assert [person.send("PUT", "/me/answers", json=each).status_code for each in tries] == [400, 400, 200, 200, 409]
    assert rows(Participant)[0].answers == {"glasses": "No"}


def test_completion_comes_only_after_the_last_clip(new_study, new_visitor, rows):
    recruiting = {"completion_code": "SECRET7", "completion_url": "https://sona.example/credit?code={id}"}
    person = new_visitor(new_study(sessions=2, postures=["sitting", "standing"], recruiting=recruiting))
    person.join(recruiting_id="41&x=1")
    person.finish_session()
    person.open_session()
    person.upload(0)
    paths = (f"/s/{person.link_token}", f"/api/studies/{person.link_token}", person.state["personal_path"])
    seen = str(person.state) + "".join(person.client.get(path).text for path in paths)
    assert "SECRET7" not in seen and "sona.example" not in seen
    person.upload(1)
    assert person.state["completion"] == {"code": "SECRET7", "url": "https://sona.example/credit?code=41%26x%3D1"}
    assert sorted(each.conditions["posture"] for each in rows(RecordingSession)) == ["sitting", "standing"]
    assert rows(Visit)[0].step == "done"
    assert person.open_session().status_code == 409


def test_a_new_setup_goes_on_in_a_new_session(visitor, rows):
    first = visitor.session
    assert visitor.open_session().json == first
    visitor.upload(0)
    assert [clip["ordinal"] for clip in visitor.open_session(LAPTOP).json["plan"]["clips"]] == [1]
    assert visitor.state["completion"] is None
    visitor.upload(1)
    assert [(each.conditions["round"], bool(each.finished_at)) for each in rows(RecordingSession)] == [(1, True)] * 2
    assert visitor.state["completion"]


def test_a_session_without_clips_gives_way_to_the_next(new_study, new_visitor, rows, workspace):
    person = new_visitor(new_study(tasks=["keyboard"]))
    person.join()
    person.open_session()
    person.open_session(LAPTOP)
    (session,) = rows(RecordingSession)
    assert list(workspace.files.sizes("people")) == [session.screens["keyboard"].key]


@pytest.mark.parametrize(
    "screen", [{"width_px": 1e9, "height_px": 900}, {"width_px": 400, "height_px": 900, "width_mm": 1e-9}]
)
def test_an_impossible_screen_is_refused(visitor, screen):
    assert visitor.send("POST", "/sessions", json={"setup": {"screen": screen}}).status_code == 400


def test_guidance(new_study, new_visitor, face_jpeg):
    person = new_visitor(new_study(capture={"min_iris_px": 60}))
    assert person.send("POST", "/guidance", data=face_jpeg).status_code == 401
    person.join()
    sharp, coarse = (person.send("POST", f"/guidance?width_px={width}", data=face_jpeg).json for width in (2160, 720))
    assert (sharp["advice"], sharp["can_record"], len(sharp["eyes"]["centres"])) == ("good", True, 2)
    assert (coarse["advice"], coarse["can_record"]) == ("small_iris", False)
    assert person.send("POST", "/guidance", data=b"not a picture").status_code == 400


def test_a_studys_words_stay_text(new_study, new_visitor):
    trap = '</script><img src="https://example.org/x">'
    consent = {"text": f"{trap} ![x](https://example.org/x) [x](javascript:alert(1))"}
    questions = [{"name": "q", "text": trap, "choices": [trap, "b"]}]
    person = new_visitor(new_study(title=trap, consent=consent, questions=questions, texts={"continue": trap}))
    for path in (f"/s/{person.link_token}", person.join().json["personal_path"]):
        page = person.client.get(path)
        assert "<img" not in page.text and 'href="javascript' not in page.text
        assert page.headers["Content-Security-Policy"].startswith("default-src 'self';")


def test_the_personal_link_erases_only_once_confirmed(visitor, rows, workspace):
    visitor.upload()
    path = visitor.state["personal_path"]
    assert visitor.client.get(f"{path}?confirm=on").status_code == visitor.client.post(path).status_code == 200
    assert len(rows(Participant)) == 1
    assert "has been erased" in visitor.client.post(path, data={"confirm": "on"}).text
    assert (rows(Participant), workspace.files.sizes("people")) == ([], {})
    assert visitor.client.get(path).status_code == 404
