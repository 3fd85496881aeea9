"""Many files from one rig."""

import re
from pathlib import Path

import pytest
from sqlalchemy import select

from gazehatch.curator.services.recordings import import_options
from gazehatch.curator.storage.clips import read_log
from gazehatch.schemas.tables.recordings import Clip
from gazehatch.schemas.tables.studies import Identity
from tests.importers.lab_files import write_still, write_table, write_video

RIG = """
screen_px = [1000, 500]
task = "fixation"
columns = { time = "t", x = "x", y = "y" }
conditions = { posture = "sitting" }
"""


@pytest.fixture
def lab(tmp_path):
    for name in ("P1_dim", "P1_bright", "P2_dim"):
        write_video(tmp_path / "lab" / "videos" / f"{name}.mp4")
        write_table(tmp_path / "lab" / "logs" / f"{name}.csv", "t,x,y", [(10, 100, 50), (12, 900, 50)])
    return tmp_path / "lab"


def rig(lab, text):
    (lab / "rig.toml").write_text(RIG + text)
    return "import", lab, "--rig", lab / "rig.toml"


def stored(workspace):
    with workspace.reading() as db:
        names = dict(db.execute(select(Identity.participant_id, Identity.value)).all())
        return {
            clip.name: (names[clip.session.participant_id], clip.session.conditions, read_log(workspace.files, clip))
            for clip in db.scalars(select(Clip))
        }


def test_a_name_pattern(gazehatch, workspace, lab):
    write_video(lab / "videos" / "screen.mp4")
    command = rig(lab, 'name_pattern = "{participant}_{lighting}.mp4"\nlog = "../logs/{stem}.csv"\nvideo_start = 0')
    notices = gazehatch(*command, "--video-start", 10).err
    assert "screen.mp4 (not in the rig's name_pattern" in notices and ".csv" not in notices and "toml" not in notices
    assert {name: each[:2] for name, each in stored(workspace).items()} == {
        f"{who}_{light}.mp4": (who, {"posture": "sitting", "lighting": light})
        for who, light in (("P1", "dim"), ("P1", "bright"), ("P2", "dim"))
    }


def test_a_table_of_files(gazehatch, workspace, lab):
    rows = [
        ("videos/P1_dim.mp4", "007", "logs/P1_dim.csv", 10, "yes"),
        ("P2_dim.mp4", "008", "logs/P2_dim.csv", 9.5, ""),
    ]
    write_table(lab / "files.csv", "File,Participant,Log,Video start,Glasses", rows)
    gazehatch(*rig(lab, 'files = "files.csv"'))
    assert {name: (who, about, log.display.time_ms) for name, (who, about, log) in stored(workspace).items()} == {
        "P1_dim.mp4": ("007", {"posture": "sitting", "glasses": "yes"}, [0, 2000]),
        "P2_dim.mp4": ("008", {"posture": "sitting"}, [0, 500, 2500]),
    }


def test_folders_of_stills(gazehatch, workspace, tmp_path):
    for part in ("training", "test"):
        write_still(tmp_path / "P1" / part / "rgb" / "000.png")
        write_table(tmp_path / "P1" / part / "pog.csv", "frame,x,y", [(0, 100, 50)])
    (tmp_path / "rig.toml").write_text(
        'screen_px = "1000x500"\ncolumns = "image=frame,x=x,y=y"\nname_pattern = "{participant}/{part}/pog.csv"'
    )
    outcome = gazehatch("import", tmp_path / "P1", "--rig", tmp_path / "rig.toml")
    assert len(re.findall(r"participant \w+", outcome.out)) == 2 and stored(workspace).popitem()[1][0] == "P1"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mirored = true", "meant to be mirrored"),
        ("mirrored = ", "not valid TOML"),
        ('name_pattern = "{participant}-{run}.mp4"', "fits the rig's name_pattern"),
        ('files = "gone.csv"', "gone.csv, does not exist"),
        ('log = "{stem}.log"', "P1_bright.log does not exist"),
    ],
)
def test_a_wrong_rig(gazehatch, lab, text, cause):
    assert cause in gazehatch(*rig(lab, text), fails=True).err


def test_the_manuals_rig_is_valid(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "importing.md").read_text("utf-8")
    (tmp_path / "rig.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.S)[1])
    assert import_options(rig=tmp_path / "rig.toml").rig.setup.camera.y_mm == -10
