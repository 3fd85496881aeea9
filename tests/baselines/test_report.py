import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from gazehatch.baselines.release import AREA_COLUMNS
from gazehatch.baselines.report import BaselineReport
from gazehatch.baselines.scoring.gaze_report import describe_gaze

DEVICE = "<script>alert(1)</script> $x^$"


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """Eight people, who differ. The second method adds 1 cm, a dark screen 0.5 and a camera below takes off 0.25."""
    random = np.random.default_rng(0)
    levels = [["first", "second"], range(8), ["top", "bottom"], [False, True], range(5)]
    rows = pd.MultiIndex.from_product(levels, names=["method", "person", "session", "dark_screen", "n"]).to_frame(False)
    below = rows["session"] == "bottom"
    error_cm = 1 + 0.2 * rows["person"] + (rows["method"] == "second") + 0.5 * rows["dark_screen"] - 0.25 * below
    rows = rows.assign(participant=rows["person"].astype(str), target_x_cm=3.0, target_y_cm=np.where(below, 12, -4))
    rows["predicted_x_cm"] = rows["target_x_cm"] + error_cm + random.normal(0, 0.02, len(rows))
    rows["predicted_y_cm"] = rows["target_y_cm"]
    sessions = pd.DataFrame([(0, -8, 7, 15), (0, 8, 7, 15)], ["top", "bottom"], AREA_COLUMNS).assign(device=DEVICE)
    people = pd.DataFrame({"leave_one_out_fold": range(8)}, list("01234567"))
    report, folder = BaselineReport("test", "Test", "somewhere", synthetic=True), tmp_path_factory.mktemp("report")
    describe_gaze(report, SimpleNamespace(sessions=sessions, participants=people), rows)
    return report.write(folder), json.loads((folder / "report.json").read_text(), parse_constant=pytest.fail)


def test_errors_known_by_construction(written):
    _, report = written
    assert report["mean_error_cm"] == pytest.approx(1.825, abs=0.01)
    assert report["centre_guess_error_cm"] == pytest.approx(5)
    first, second = report["methods"]
    assert second["z_within_participant"] == pytest.approx(-first["z_within_participant"])
    assert second["z_within_participant"] == pytest.approx(0.5 / np.sqrt(0.5**2 + 0.25**2 + 0.125**2), abs=0.02)
    by_camera = {row["camera"]: row["mean_error_cm"] for row in report["by_camera"] if row["method"] == "first"}
    assert by_camera == pytest.approx({"top": 1.95, "bottom": 1.7}, abs=0.01)


def test_the_mixed_effects_are_recovered(written):
    pytest.importorskip("statsmodels", reason="needs the baselines extra")
    effects = {row["term"]: row for row in written[1]["mixed_effects"]}
    for term, effect_cm in {"method: second": 1, "screen: dark": 0.5, "camera: bottom": -0.25}.items():
        assert effects[term]["effect_cm"] == pytest.approx(effect_cm, abs=0.01)
        assert effects[term]["p"] < 0.001


def test_the_page_stands_alone_and_keeps_text_as_text(written, browser):
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(written[0].as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [written[0].as_uri()]
    assert "Simulated data" in page.inner_text("main")
    assert DEVICE in page.inner_text("main")
    assert page.evaluate("[...document.images].filter((image) => image.naturalWidth).length") == 2
    page.close()
