"""Results of pipeline 3.2, which had one folder a clip and one a session, become artifacts."""

import json
import shutil

import pyarrow.parquet as pq
import pytest
from sqlalchemy import func, select, text, update

from gazehatch import api
from gazehatch.curator.pipeline.stages import stage_graph
from gazehatch.curator.storage import migrating
from gazehatch.curator.storage.workspace import Workspace
from gazehatch.schemas.tables.base import now
from gazehatch.schemas.tables.recordings import Artifact, Clip
from gazehatch.schemas.tables.studies import Participant
from tests.fixtures.comparisons import assert_sound, frame_rows
from tests.pipeline.faults import watch_stages

BEFORE_ARTIFACTS = """
    ALTER TABLE clips ADD COLUMN measured_version VARCHAR NOT NULL DEFAULT '3';
    ALTER TABLE clips ADD COLUMN measured_folder VARCHAR NOT NULL DEFAULT '';
    UPDATE clips SET measured_folder = (SELECT folder FROM artifacts WHERE subject = clips.id);
    DROP TABLE artifacts;
    DROP INDEX ix_sessions_staleness;
    ALTER TABLE sessions DROP COLUMN tried_version;
    CREATE INDEX ix_sessions_staleness ON sessions (id);
    UPDATE sessions SET processed_version = '3.2';
    UPDATE alembic_version SET version_num = '0006'
"""


@pytest.fixture
def stored_by_3_2(workspace, simulated_recording, tmp_path, monkeypatch):
    """The workspace's folder, laid out as revision 0006 had it, and its frames."""
    api.import_recordings(workspace, simulated_recording)
    api.process(workspace)
    rows, files = frame_rows(workspace), workspace.files
    with workspace.engine.begin() as db:
        result = json.loads(db.scalar(text("SELECT processed FROM sessions")))
        folders = result.pop("folders")
        heatmaps, thumbnails = (
            pq.read_table(files.path(f"{folders[stage]}/screen_images.parquet")) for stage in ("reflections", "labels")
        )
        key = f"{result['folder']}/screen_images.parquet"
        pq.write_table(heatmaps.append_column("screen_thumbnail", thumbnails[0]), files.path(key))
        added = {"key": key, "folder": result["folder"], "session": result["session"], "sha256": files.sha256(key)}
        columns = "derived_files (key, folder, session_id, sha256)"
        db.execute(text(f"INSERT INTO {columns} VALUES (:key, :folder, :session, :sha256)"), added)
        for folder in folders.values():
            shutil.rmtree(files.path(folder))
            db.execute(text("DELETE FROM derived_files WHERE folder = :folder"), {"folder": folder})
        for clip in result["clips"]:
            clip["folder"] = clip.pop("folders")["measurements"]
        db.execute(text("UPDATE sessions SET processed = :result"), {"result": json.dumps(result | {"format": 1})})
        for statement in BEFORE_ARTIFACTS.split(";"):
            db.execute(text(statement))
    # Only revision 0007 was taken back, so the later ones must not run again.
    later = [entry.name for entry in (migrating.MIGRATIONS / "versions").iterdir() if "0008" < entry.name < "9"]
    folder = shutil.copytree(migrating.MIGRATIONS, tmp_path / "migrations", ignore=shutil.ignore_patterns(*later))
    monkeypatch.setattr(migrating, "MIGRATIONS", folder)
    return workspace.root, rows


@pytest.mark.parametrize("is_erased", [False, True])
def test_stored_results_stay_whole_and_are_redone_as_far_as_their_inputs_last(stored_by_3_2, monkeypatch, is_erased):
    root, rows = stored_by_3_2
    with Workspace(root) as workspace:
        assert frame_rows(workspace) == rows
        with workspace.writing() as db:
            db.execute(update(Participant).values(faces_erased_at=now() if is_erased else None))
        ran = watch_stages(monkeypatch)
        # The measurements have a new version since, so without raw clips there is nothing to go on.
        assert api.process(workspace).frames == (0 if is_erased else 60)
        assert set(ran) == (set() if is_erased else set(stage_graph().stages))
        assert frame_rows(workspace) == rows
        assert_sound(workspace)


def test_every_clip_of_8b72345_has_an_artifact_that_is_not_current(old_root):
    with Workspace(old_root) as workspace, workspace.reading() as db:
        artifacts = db.scalars(select(Artifact).filter_by(stage="measurements")).all()
        assert len(artifacts) == db.scalar(select(func.count()).where(~Clip.replaced)) > 0
        assert not {artifact.digest for artifact in artifacts} & set(stage_graph().digests.values())
