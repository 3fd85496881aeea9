"""A screen size that cannot be right is refused at input, and gives no centimetres where it was stored."""

import json

import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from gazehatch import api
from gazehatch.collector.geometry import BrowserReport, find_setup
from gazehatch.collector.next_session import SessionRequest
from gazehatch.schemas.setup import ScreenSize
from gazehatch.schemas.tables.recordings import RecordingSession
from gazehatch.schemas.tables.summaries import SessionSummary
from tests.importers.conftest import describe

WRONG = {"under 30 mm": (7.12, 15.44), "sides swapped": (154.4, 71.2), "height_mm is 15.44": (None, 15.44)}


def phone(width_mm, height_mm):
    return {"width_px": 430, "height_px": 932, "width_mm": width_mm, "height_mm": height_mm}


@pytest.mark.parametrize("cause", WRONG)
def test_an_import_and_a_session_request_refuse_it(gazehatch, folder, cause):
    describe(folder, screen=phone(*WRONG[cause]))
    assert cause in gazehatch("import", folder, fails=True).err
    with pytest.raises(ValueError, match=cause):
        SessionRequest.model_validate({"setup": {"screen": phone(*WRONG[cause])}})


@given(st.floats(0.5, 2))
def test_the_aspect_may_differ_by_15_percent_either_way(stretch):
    size = ScreenSize.model_construct(width_px=1000, height_px=500, width_mm=200 * stretch, height_mm=100)
    assert bool(size.size_error) == (not 1 / 1.15 <= stretch <= 1.15)


@pytest.mark.parametrize(("angle", "area"), [(0, (430, 739)), (90, (932, 380)), (270, (932, 380))])
def test_a_phone_passes_however_it_is_held(angle, area):
    setup = find_setup(BrowserReport(platform="ios", screen=(430, 932), area=area, pixel_ratio=3, angle=angle))
    screen = SessionRequest.model_validate({"setup": setup.model_dump()}).setup.screen
    assert screen.width_mm == pytest.approx(154.4 if angle else 71.2, abs=0.1)


def test_a_stored_one_is_a_finding_and_never_gives_centimetres(gazehatch, simulated_study, tmp_path):
    with simulated_study.writing() as db:
        best = db.scalar(select(SessionSummary).order_by(SessionSummary.usable_frames.desc()))
        session, best.stale = db.get(RecordingSession, best.session_id), True
        in_cm = ScreenSize.model_construct(**phone(7.12, 15.44))
        session.setup = session.setup.model_copy(update={"screen": in_cm})
        session.processed = session.processed.model_copy(update={"setup": session.setup})
        session.revision += 1

    def own(table):
        return table.to_pandas().query("session == @session.id", local_dict={"session": session})

    listed = {row["session"]: row for row in json.loads(gazehatch("review", "list", "--json").out)}
    assert "size cannot be right" in listed[session.id]["reason"]
    assert api.process(simulated_study).sessions == 1
    frames = own(api.frames(simulated_study))
    assert len(frames) == best.frames and frames.session_failed.all() and not frames.usable.any()

    gazehatch("review", "accept", session.id)
    gazehatch("release", "1.0.0", "-o", tmp_path / "release")
    shards = [pq.read_table(path) for path in (tmp_path / "release/data").rglob("*.parquet")]
    released = pd.concat(own(shard) for shard in shards if "target_x_cm" in shard.column_names)
    assert released.usable.any() and released.target_x_px.notna().any() and released.target_x_cm.isna().all()
    assert released.target_mm.isna().all() and released.gaze_direction.isna().all()
    (described,) = own(pq.read_table(list((tmp_path / "release/data/sessions").rglob("*.parquet")))).itertuples()
    assert described.screen_width_px == 430 and not described.screen_width_mm > 0
    gazehatch("export", "session", session.id, "-o", tmp_path / "exported")
    assert "under 30 mm" in gazehatch("import", tmp_path / "exported", fails=True).err

    describe(tmp_path / "exported", screen=phone(71.2, 154.4))
    (corrected,) = api.import_recordings(simulated_study, tmp_path / "exported", study="simulated")
    assert (corrected.participant, corrected.replaces) == (session.participant_id, (session.id,))
