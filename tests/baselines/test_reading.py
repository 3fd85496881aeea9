import shutil


def test_a_release_on_the_hub_is_read_by_name_and_version(baseline, gazehatch, hub, pursuit_release, tmp_path):
    files = {path.relative_to(pursuit_release).as_posix(): path for path in pursuit_release.rglob("*.*")}
    hub.add_repo("lab/baselines", {name: path.read_bytes() for name, path in files.items()})
    from huggingface_hub import create_tag

    create_tag("lab/baselines", tag="v1.0.0", repo_type="dataset")
    assert baseline("geometric", "lab/baselines@1.0.0")["methods"] == baseline("geometric", pursuit_release)["methods"]
    assert (
        "check the name, the version"
        in gazehatch("baseline", "geometric", "lab/baselines@2.0.0", "-o", tmp_path, fails=True).err
    )


def test_what_is_not_a_release_is_refused(gazehatch, tmp_path):
    assert "is not a release" in gazehatch("baseline", "geometric", tmp_path, "-o", tmp_path, fails=True).err
    (tmp_path / "README.md").write_text("A project")
    assert str(tmp_path.name) in gazehatch("baseline", "geometric", tmp_path, "-o", tmp_path, fails=True).err


def test_a_cut_shard_is_named_as_damage(gazehatch, pursuit_release, tmp_path):
    copy = shutil.copytree(pursuit_release, tmp_path / "copy")
    shard = next(copy.glob("data/labels/test/*"))
    start = shard.read_bytes()[:1000]
    shard.unlink()
    shard.write_bytes(start)
    assert "fresh copy" in gazehatch("baseline", "geometric", copy, "-o", tmp_path, fails=True).err


def test_no_copy_of_the_faces_outlives_the_reader(pursuit_release, tmp_path, monkeypatch):
    from gazehatch.baselines.release import ReleaseReader

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    release = ReleaseReader(str(pursuit_release))
    assert len(release.dataset()) == len(release.table())
    assert list(tmp_path.rglob("*.arrow"))
    del release
    assert not list(tmp_path.rglob("*.arrow"))


def test_images_decoded_on_demand_equal_those_held_in_memory(pursuit_release):
    import numpy as np

    from gazehatch.baselines.images import LazyImages, image_column
    from gazehatch.baselines.release import ReleaseReader

    dataset, rows = ReleaseReader(str(pursuit_release)).dataset(), np.array([7, 0, 3])
    images = LazyImages(dataset, "left_eye", (64, 32))[rows]
    assert images.shape == (3, 32, 64, 3)
    assert images.std() > 10
    assert np.array_equal(images, image_column(dataset, "left_eye", (64, 32))[rows])
