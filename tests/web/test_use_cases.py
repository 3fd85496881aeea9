"""A use case behaves alike through the command line, the curator's app and the Python API."""

import io
import json
import threading
import zipfile

import pytest
from sqlalchemy import select, update

from gazehatch import api
from gazehatch.curator import services
from gazehatch.schemas.errors import BadInput, Conflict
from gazehatch.schemas.tables.privacy import Withdrawal
from gazehatch.schemas.tables.releases import ReleaseFile

REPO = "lab/gaze"


def run_job(workspace, curator, path, **form):
    curator.post(path, **form)
    title = services.jobs.latest(workspace, 1).title
    for thread in threading.enumerate():
        if thread.name == title:
            thread.join()
    return services.jobs.latest(workspace, 1)


def last_shard(workspace):
    with workspace.reading() as db:
        shards = select(ReleaseFile).where(ReleaseFile.participant_id.is_not(None))
        return db.scalars(shards.order_by(ReleaseFile.id.desc())).first()


@pytest.fixture
def leaver(released, hub):
    """Someone who has withdrawn, and whom the Hub still holds."""
    api.publish(released, "1.0.0", REPO)
    return services.withdrawal.withdraw(released, [last_shard(released).participant_id]).pseudonyms[0]


def test_spaces_around_a_study_name_are_dropped(gazehatch, sign_in):
    assert "Created study pilot. " in gazehatch("study", "create", "pilot ").out
    assert "already exists" in sign_in().post("studies", 409, name=" pilot", protocol="quick")["error"]
    assert [row["name"] for row in json.loads(gazehatch("study", "list", "--json").out)] == ["pilot"]


def test_a_bad_address_creates_no_study(gazehatch):
    assert "not a server's address" in gazehatch("study", "create", "pilot", "--url", "gaze", fails=True).err
    assert gazehatch("study", "list", "--json").out == "[]\n"


def test_a_protocol_that_another_curator_changed_can_be_overruled(gazehatch, workspace, sign_in):
    gazehatch("study", "create", "pilot")
    opened = services.protocols.current(workspace, 1)
    seen = {"seen": services.protocols.fingerprint(opened), "opened": services.protocols.snapshot(opened)}
    gazehatch("study", "update", "--protocol", "quick")
    theirs = services.protocols.current(workspace, 1)
    curator, form = sign_in(), {"toml": 'title = "Mine"', **seen}
    resend = curator.post("studies/1/protocol", 409, **form)["resend"]
    assert 'title = "Mine"' not in gazehatch("study", "show").out
    curator.post("studies/1/protocol", **form | resend)
    assert services.protocols.current(workspace, 1) == theirs.model_copy(update={"title": "Mine"})


def test_python_refuses_the_values_that_the_commands_refuse(gazehatch, workspace, simulated_recording):
    gazehatch("import", simulated_recording, "--audience", "Public", fails=True)
    with pytest.raises(BadInput, match="'Public' is not an audience"):
        api.import_recordings(workspace, simulated_recording, audience="Public")
    assert not workspace.files.sizes("people")
    gazehatch("process", "--workers", -1, fails=True)
    with pytest.raises(BadInput, match="-1 workers"):
        api.process(workspace, workers=-1)


def test_a_clip_that_failed_earlier_is_still_reported(gazehatch, workspace, simulated_recording):
    (imported,) = api.import_recordings(workspace, simulated_recording)
    sizes = workspace.files.sizes("people")
    key = max(sizes, key=sizes.get)
    workspace.files.write(key, workspace.files.read(key)[:500])
    assert api.process(workspace).failures
    again = api.process(workspace)
    (line,) = again.left_out
    assert not again.failures and imported.session in line
    assert line in gazehatch("process").err


def test_a_damaged_release_is_found_and_does_not_leave(gazehatch, released, sign_in, tmp_path):
    curator, key = sign_in(), last_shard(released).key
    assert zipfile.ZipFile(io.BytesIO(curator.get("releases/1/files.zip").data)).testzip() is None
    content = released.files.read(key)
    released.files.write(key, b"X" + content[1:])

    told, job = gazehatch("release", "verify", fails=True), run_job(released, curator, "releases/1/verify")
    assert job.error == f"{told.out.strip()} {told.err.removeprefix('Error: ').strip()}"
    assert "recorded checksum" in gazehatch("release", "copy", "1.0.0", "-o", tmp_path / "copy", fails=True).err
    received = io.BytesIO()
    with pytest.raises(Conflict, match="recorded checksum"):
        received.writelines(curator.client.get("/curator/releases/1/files.zip").response)
    assert received.tell() and not zipfile.is_zipfile(received)


@pytest.mark.parametrize("way", ["command", "app"])
def test_purging_finishes_an_interrupted_erasure(way, gazehatch, released, leaver, sign_in, hub):
    released.files.write(f"people/{leaver}/raw/left-over", b"a face")
    with released.writing() as db:
        db.execute(update(Withdrawal).values(erased_at=None))
    if way == "command":
        gazehatch("purge", "--yes")
    else:
        assert not run_job(released, sign_in(), "studies/1/purge", repo_id=REPO).error
    assert not released.files.sizes(f"people/{leaver}")
    assert not any(leaver in path for path in hub.repos[REPO].files())
    assert services.withdrawal.reminders(released) == []


def test_releasing_reminds_of_a_purge_that_is_owed(gazehatch, released, leaver, sign_in, caplog):
    reminder = f"{REPO} on the Hub still holds someone who withdrew"
    made = api.release(released, "1.1.0")
    assert reminder in caplog.text
    told = gazehatch("release", "1.2.0")
    assert reminder in told.err and f"{made.frames} frames of {made.participants} participants" in told.out
    assert reminder in sign_in().get("studies/1/releases").text
