import json
import shutil

import pytest

from gazehatch.curator.storage.studies import find_study
from gazehatch.curator.storage.workspace import Workspace


def _released(study_folder, folder, **settings):
    from gazehatch.curator.release.building import build_release
    from gazehatch.schemas.release import ReleaseSettings

    workspace = Workspace(shutil.copytree(study_folder, folder / "workspace"))
    with workspace.reading() as db:
        study_id = find_study(db, "simulated").id
    build_release(workspace, study_id, "1.0.0", ReleaseSettings(**settings), output=folder / "release")
    workspace.engine.dispose()
    return folder / "release"


@pytest.fixture(scope="session")
def pursuit_study(processed_study):
    """Few frames, of a quick target that covers the screen."""
    from gazehatch.curator.tasks.pursuit import Pursuit
    from gazehatch.schemas.protocol import Capture, Protocol
    from gazehatch.simulator.participant import Volunteer
    from gazehatch.simulator.scene import draw_scene

    paths = Pursuit(horizontal_paths=2, vertical_paths=2, speed_cm_per_s=4)
    # All have one eye shape, since no uncalibrated model can know a person's: a degree of kappa is 0.6 cm.
    eyes = {"offsets_deg": ((5, 1.5), (5, 1.5)), "iris_radius_mm": 5.85, "cornea_radius_mm": 7.8}
    scenes = (draw_scene(seed, frame_size=(2160, 3840), states_focal=True, **eyes) for seed in (1, 2, 3))
    volunteers = [Volunteer(scene) for scene in scenes]
    return processed_study(Protocol(sessions=1, pursuit=paths, capture=Capture(fps=8)), volunteers)


@pytest.fixture(scope="session")
def pursuit_release(pursuit_study, tmp_path_factory):
    return _released(pursuit_study, tmp_path_factory.mktemp("pursuit"), folds=2)


@pytest.fixture(scope="session")
def private_release(pursuit_study, tmp_path_factory):
    return _released(pursuit_study, tmp_path_factory.mktemp("private"), configurations=["private"])


@pytest.fixture(scope="session")
def faces_release(pursuit_study, tmp_path_factory):
    return _released(pursuit_study, tmp_path_factory.mktemp("faces"), configurations=["default", "faces"])


@pytest.fixture(scope="session")
def look_ahead_release(processed_study, tmp_path_factory):
    from gazehatch.curator.tasks.look_ahead import LookAhead
    from gazehatch.schemas.protocol import Capture, Protocol
    from gazehatch.simulator.study import cast

    cues = LookAhead(trials=2, duration_s=1)
    protocol = Protocol(sessions=1, tasks=["look_ahead"], look_ahead=cues, capture=Capture(fps=8))
    return _released(processed_study(protocol, cast(3, protocol)), tmp_path_factory.mktemp("look-ahead"))


@pytest.fixture
def torch():
    """With one thread, which is the fastest for models this small."""
    pytest.importorskip("timm", reason="needs the baselines extra")
    import torch

    torch.set_num_threads(1)
    return torch


@pytest.fixture
def baseline(gazehatch, tmp_path):
    """Run `gazehatch baseline` into `tmp_path/out`, and give its JSON report."""

    def run(*arguments):
        gazehatch("baseline", *arguments, "-o", tmp_path / "out")
        return json.loads((tmp_path / "out" / "report.json").read_text())

    return run


@pytest.fixture
def matches_its_export(gazehatch, tmp_path, torch):
    """Export a saved model, and compare ONNX Runtime with PyTorch on a batch of another size than was traced."""

    def check(path, inputs):
        from gazehatch.baselines.predicting import load

        onnxruntime = pytest.importorskip("onnxruntime")
        onnxruntime.disable_telemetry_events()
        gazehatch("baseline", "export", path, "-o", tmp_path / "model.onnx")
        session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
        expected = load(path)(inputs)
        outputs = session.run(list(expected), {name: tensor.numpy() for name, tensor in inputs.items()})
        for output, tensor in zip(outputs, expected.values(), strict=True):
            assert output == pytest.approx(tensor.detach().numpy(), abs=1e-3)

    return check
