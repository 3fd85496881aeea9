"""A check from one file outside the package."""

# ruff: noqa: F401, F811 (it borrows other folders' fixtures)

import json
import tomllib

import datasets
import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from gazehatch import api
from gazehatch.curator.curation.check import Check
from gazehatch.curator.curation.checks import CHECKS
from gazehatch.curator.curation.checks.blur import BlurThresholds
from gazehatch.schemas.protocol import Thresholds
from gazehatch.schemas.tables.studies import Identity
from tests.web.conftest import open_app, shared_browser, sign_in


@pytest.fixture
def uninstall(simulated_study, install_plugin, gazehatch):
    """The plugin came after the study was processed, and its threshold flags the nearer frames."""
    uninstall = install_plugin("too_near")
    gazehatch("review", "thresholds", f"min_distance_mm={threshold_mm(simulated_study)}", "--apply")
    return uninstall


def threshold_mm(workspace):
    """Splits a public person's session, whose larger part stays usable so that the session is released."""
    with workspace.reading() as db:
        person = db.scalar(select(Identity.participant_id).filter_by(value="sim-1"))
    frames = api.frames(workspace).to_pandas()
    return round(frames.distance_mm[frames.participant == person].quantile(0.2))


def listed(gazehatch, column):
    return sum(row[column] for row in json.loads(gazehatch("review", "list", "--json").out))


def test_its_flag_is_in_the_frames_and_in_a_release(uninstall, workspace, gazehatch, tmp_path):
    frames = api.frames(workspace).to_pandas()
    assert frames.too_near.equals(frames.distance_mm < threshold_mm(workspace)) and frames.too_near.any()
    assert not (frames.too_near & frames.usable).any()
    assert listed(gazehatch, "too_near") == frames.too_near.sum()

    gazehatch("release", "1.0.0", "-o", tmp_path / "release")
    for configuration, values in (("default", {False}), ("all", {False, True})):
        splits = datasets.load_dataset(str(tmp_path / "release"), configuration, streaming=True).values()
        assert {row["too_near"] for split in splits for row in split.select_columns("too_near")} == values
    card = (tmp_path / "release/README.md").read_text("utf-8")
    assert "The face is too near the camera" in card and "min_distance_mm" in card


def test_a_curator_can_clear_it(uninstall, workspace, gazehatch):
    for session in set(api.frames(workspace)["session"].to_pylist()):
        gazehatch("review", "accept", session, "--flag", "too_near")
    assert not any(api.frames(workspace)["too_near"].to_pylist())


def test_the_app_shows_its_flag_and_takes_its_threshold(uninstall, workspace, gazehatch, open_app):
    page = open_app(f"sessions/{api.frames(workspace).to_pandas().query('too_near').session.iloc[0]}")
    expect(page.locator("main")).to_contain_text("Too near")
    page.goto("studies/1/thresholds")
    expect(page.locator("main")).to_contain_text("The lens distorts a face that is nearer than this.")
    expect(page.locator("[name=min_distance_mm]")).to_have_value(str(threshold_mm(workspace)))


def test_its_threshold_is_documented_and_validated(uninstall, gazehatch, tmp_path):
    assert "nearer than this.\n# min_distance_mm = 100" in gazehatch("study", "template").out
    assert "min_distance_mm" in gazehatch("review", "thresholds").out
    (tmp_path / "study.toml").write_text("[thresholds]\nmin_distance_mm = -1")
    refused = gazehatch("study", "update", "--protocol", tmp_path / "study.toml", fails=True)
    assert "thresholds.min_distance_mm: Input should be greater than 0" in refused.err


def test_without_it_sessions_are_recounted_and_its_threshold_is_kept(
    uninstall,
    install_plugin,
    workspace,
    gazehatch,
    sign_in,
    tmp_path,
):
    with_it = listed(gazehatch, "usable_frames")
    uninstall()
    frames = api.frames(workspace).to_pandas()
    assert "too_near" not in frames and with_it < listed(gazehatch, "usable_frames") == frames.usable.sum()
    assert "min_distance_mm" not in gazehatch("review", "thresholds").out + sign_in().get("studies/1/thresholds").text

    gazehatch("release", "1.0.0", "-o", tmp_path / "release")
    assert "min_distance_mm" not in (tmp_path / "release/README.md").read_text("utf-8")

    (tmp_path / "study.toml").write_text(gazehatch("study", "show").out.replace("sessions = 1", "sessions = 2"))
    gazehatch("study", "update", "--protocol", tmp_path / "study.toml")
    gazehatch("review", "thresholds", "max_blur=0.1", "--apply")
    install_plugin("too_near")
    assert tomllib.loads(gazehatch("study", "show").out)["thresholds"]["min_distance_mm"] == threshold_mm(workspace)
    assert listed(gazehatch, "usable_frames") == with_it


class Blurrier(Thresholds):
    max_blur: float = BlurThresholds().max_blur


@pytest.mark.parametrize(("name", "thresholds", "taken"), [("usable", None, "usable"), ("hazy", Blurrier, "max_blur")])
def test_a_name_that_is_taken_is_refused(simulated_study, install_plugin, gazehatch, tmp_path, name, thresholds, taken):
    CHECKS.register(Check(name, "Mine", "Mine.", lambda frames, _: frames["blur"], thresholds))
    assert f"named {taken!r}" in gazehatch("frames", "-o", tmp_path / "frames.parquet", fails=True).err
