"""A session without evidence of following, from `process` to a curator's acceptance and the release."""

import json

import pytest
from playwright.sync_api import expect

from gazehatch import api
from gazehatch.schemas.errors import Conflict


@pytest.fixture
def held(workspace, tmp_path):
    """Stills of a person who stares at one spot, labelled as if they had looked up and down."""
    from PIL import Image

    from gazehatch.simulator.scene import draw_scene
    from gazehatch.simulator.stills import still

    image = Image.fromarray(still(draw_scene(1, frame_size=(480, 854)), (215, 466)).whole(1))
    for number in range(10):
        image.rotate(number % 3 / 4).save(tmp_path / f"{number}.png")
    rows = "".join(f"{number}.png,215,{60 + 800 * (number % 2)}\n" for number in range(10))
    (table := tmp_path / "targets.csv").write_text(f"image,x,y\n{rows}")
    api.import_recordings(workspace, table, columns="image=image,x=x,y=y", screen_px=(430, 932), participant="ana")
    (said,) = api.process(workspace).kept_out
    assert "is held for review" in said
    assert "The target moved up and down, but nothing shows that the eyes went with it." in said
    return said.split()[1]


def test_it_is_released_only_once_a_curator_accepts_it(workspace, held, gazehatch, open_app, tmp_path):
    (row,) = json.loads(gazehatch("review", "list", "--view", "held", "--json").out)
    assert (row["session"], row["standing"], row["usable_frames"]) == (held, "held", 0)
    with pytest.raises(Conflict, match=f"held for review: 1 session, such as {held}"):
        api.release(workspace, "1.0.0", output=tmp_path / "release")

    page = open_app("studies/1/queue?view=held")
    expect(page.locator(".session-row .badge")).to_have_text("Held for review")
    page.get_by_role("link", name="ana · session 1").click()
    expect(page.locator(".findings")).to_contain_text("no release has this session until you accept it")
    expect(page.locator(".findings")).to_contain_text("Accepting would make 10 frames usable")

    gazehatch("review", "accept", held)
    api.release(workspace, "1.0.0", output=tmp_path / "release")
    import pyarrow.dataset

    sessions = pyarrow.dataset.dataset(tmp_path / "release/data/sessions").to_table(["following", "frames"])
    assert sessions.to_pylist() == [{"following": "unverified", "frames": 10}]


def test_clearing_the_flag_on_the_whole_session_lifts_the_hold(workspace, held, gazehatch):
    gazehatch("review", "accept", held, "--flag", "not_following")
    assert api.frames(workspace)["usable"].to_numpy().all()
    gazehatch("review", "undo", "1")
    assert api.frames(workspace)["session_held"].to_numpy().all()


def test_clearing_the_flag_on_some_frames_lifts_the_hold_from_those(workspace, held, gazehatch):
    gazehatch("review", "accept", held, "--flag", "not_following", "--clip", 0, "--frames", "0-3")
    assert api.frames(workspace)["usable"].to_pylist() == [True] * 4 + [False] * 6
    gazehatch("review", "accept", held, "--flag", "not_following", "--clip", 0, "--frames", "4-9")
    assert json.loads(gazehatch("review", "list", "--view", "held", "--json").out) == []
    gazehatch("review", "reject", held, "--flag", "not_following", "--clip", 0, "--frames", "9-9")
    assert api.frames(workspace)["usable"].to_pylist() == [True] * 9 + [False]
