import json
import re
from itertools import product

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from sqlalchemy import select

from gazehatch.curator.privacy.erasure import erase_participant
from gazehatch.curator.release.card.answers import suppressed
from gazehatch.curator.storage.studies import newest_version
from gazehatch.schemas.tables.studies import Participant
from tests.release.looking import table_of
from tests.release.test_card import MARKDOWN, TYPED

DATASET = """
[consent]
ethics_approval = "Committee 2026/17"
contact = "Room 12"
[recruiting]
completion_code = "SECRET"
[dataset]
title = "Eyes & phones"
authors = ["Family, Given Names", "Sight and Sound Lab"]
year = 2031
url = "https://example.org/gaze_set"
doi = "https://doi.org/10.1234/abcd"
purpose = "To test trackers"
recruitment = "By poster"
pay = "Twelve pounds an hour"
maintainer = "The lab"
"""


@pytest.fixture
def update(gazehatch, tmp_path):
    def run(toml, **options):
        (tmp_path / "study.toml").write_text(toml)
        return gazehatch("study", "update", "simulated", "--protocol", tmp_path / "study.toml", **options)

    return run


def croissant(folder):
    import mlcroissant

    dataset = mlcroissant.Dataset(folder / "croissant.json")
    assert not dataset.metadata.issues.errors and not dataset.metadata.issues.warnings
    return dataset


def test_what_a_study_says_after_collection_reaches_card_citation_and_croissant(
    simulated_study, gazehatch, update, tmp_path
):
    update(DATASET)
    gazehatch("release", "1.0.0", "-o", tmp_path / "out")
    card, cff, described = ((tmp_path / "out" / n).read_text() for n in ("README.md", "CITATION.cff", "croissant.json"))
    for text in ("Committee 2026/17", "To test trackers", "By poster", "Twelve pounds an hour", "The lab", "covert"):
        assert text in card and text in described
    assert "| Contact | Room 12 |" in card and re.search(r"\| Period \| 20\d\d( to \S+)? \|", card)
    assert "SECRET" not in card + cff + described + (tmp_path / "out/release.json").read_text()
    assert "author = {Family, {Given Names} and {Sight and Sound Lab}}" in card
    assert all(line in card for line in (r"{{Eyes \& phones}}", "year = {2031}", "{https://example.org/gaze_set}"))
    cited = yaml.safe_load(cff)
    person, group = cited["authors"]
    assert person == {"family-names": "Family", "given-names": "Given Names"}
    assert group == {"name": "Sight and Sound Lab"}
    assert (cited["doi"], cited["license"]) == ("10.1234/abcd", "CC-BY-NC-4.0")
    assert cited["preferred-citation"]["year"] == 2031

    dataset = croissant(tmp_path / "out")
    metadata = dataset.metadata
    assert metadata.data_limitations and metadata.data_biases and metadata.data_use_cases
    assert metadata.personal_sensitive_information and metadata.data_social_impact
    assert json.loads(described)["rai:hasSyntheticData"] is True


def test_croissant_loads_the_rows_that_datasets_does(released, gazehatch, tmp_path):
    gazehatch("release", "copy", "1.0.0", "-o", tmp_path / "out")
    dataset, labels = croissant(tmp_path / "out"), table_of(tmp_path / "out", "labels")
    rows = {row["labels/frame_id"].decode(): row for row in dataset.records("labels")}
    assert rows.keys() == set(labels["frame_id"].to_pylist())
    first = labels.slice(0, 1).to_pylist()[0]
    assert rows[first["frame_id"]]["labels/gaze_direction"] == pytest.approx(first["gaze_direction"])
    assert {row["labels/split"] for row in rows.values()} == {b"train", b"validation", b"test"}
    assert next(iter(dataset.records("default")))["default/left_eye"].size == (500, 250)


def test_on_the_hub_croissant_names_the_versions_tag(simulated_study, gazehatch, update, tmp_path):
    from mlcroissant._src.operation_graph.operations.download import extract_git_info

    update('[dataset]\nurl = "https://huggingface.co/datasets/lab/gaze"')
    gazehatch("release", "1.0.0", "--config", "labels", "-o", tmp_path / "out")
    (repository,) = croissant(tmp_path / "out").metadata.file_objects
    assert extract_git_info(repository.content_url) == ("https://huggingface.co/datasets/lab/gaze", "refs/tags/v1.0.0")


def test_a_typed_datasheet_stays_text(simulated_study, gazehatch, update, tmp_path):
    typed = json.dumps(f"{TYPED} }} ``` {{")
    update(f"[dataset]\nauthors = [{typed}]\n" + "".join(f"{name} = {typed}\n" for name in ("title", "known_biases")))
    gazehatch("release", "1.0.0", "--config", "labels", "-o", tmp_path / "out")
    tokens = MARKDOWN.parse((tmp_path / "out/README.md").read_text().split("\n---\n", 1)[1])
    assert "<img src=x" not in MARKDOWN.renderer.render(tokens, MARKDOWN.options, {})
    assert tokens[-1].info == "bibtex" and tokens[-1].content.count("{") == tokens[-1].content.count("}")
    assert yaml.safe_load((tmp_path / "out/CITATION.cff").read_text())["title"] == json.loads(typed)
    croissant(tmp_path / "out")
    assert "https://" in update('[dataset]\nurl = "javascript:alert(1)"', fails=True).err


def test_the_datasheet_is_no_protocol_version_and_outlives_an_older_file(released, gazehatch, update, people, tmp_path):
    shown = gazehatch("study", "show", "simulated").out
    update(shown.replace('purpose = ""', 'purpose = "To test trackers"'))
    with released.reading() as db:
        assert newest_version(db, 1).number == 1
    update(gazehatch("study", "template").out)
    erase_participant(released, people["sim-1"])
    gazehatch("release", "reissue", "1.0.0", "1.0.1", "-o", tmp_path / "out")
    assert "| Purpose | To test trackers |" in (tmp_path / "out/README.md").read_text()


def test_the_card_describes_the_protocols_that_its_people_took(simulated_study, gazehatch, update, people, tmp_path):
    update("[pursuit]\nhorizontal_paths = 7")
    with simulated_study.writing() as db:
        db.get(Participant, people["sim-1"]).protocol_version_id = newest_version(db, 1).id
    update("[pursuit]\nhorizontal_paths = 8")
    gazehatch("release", "1.0.0", "--config", "labels", "-o", tmp_path / "out")
    card = (tmp_path / "out/README.md").read_text()
    assert "| Setting | Version 1 | Version 2 |\n" in card and "| `pursuit.horizontal_paths` | 1 | 7 |\n" in card
    assert f"| People | {len(table_of(tmp_path / 'out', 'participants')) - 1} | 1 |" in card


def test_answers_are_tabulated_only_from_enough_people(simulated_study, gazehatch, monkeypatch, tmp_path):
    with simulated_study.writing() as db:
        for number, person in enumerate(db.scalars(select(Participant))):
            person.answers = {"glasses": "No" if number else "Yes"}
    gazehatch("release", "1.0.0", "--config", "labels", "-o", tmp_path / "few")
    assert "`glasses`" not in (tmp_path / "few/README.md").read_text()
    monkeypatch.setattr("gazehatch.curator.release.card.answers.MIN_CELL", 2)
    gazehatch("release", "1.0.1", "--config", "labels", "-o", tmp_path / "enough")
    assert "| `glasses` | No | at least 2 |\n|  | Yes | fewer than 2 |" in (tmp_path / "enough/README.md").read_text()


@given(st.lists(st.integers(0, 12), min_size=2, max_size=4).filter(lambda counts: max(counts) >= 5))
@example([5, 0])
@example([5, 5, 0])
def test_no_hidden_cell_follows_from_the_table_and_its_total(counts):
    cells = list(suppressed(dict(enumerate(counts))).values())
    if not cells:
        assert set(counts) == {0, 5}
        return
    readings = [
        range(5) if "fewer" in cell else range(int(cell.split()[-1]), 49) if "least" in cell else [int(cell)]
        for cell in cells
    ]
    assert all(count in reading for count, reading in zip(counts, readings, strict=True))
    possible = [each for each in product(*readings) if sum(each) == sum(counts)]
    for position, count in enumerate(counts):
        assert ("fewer" in cells[position]) == (count < 5)
        assert count >= 5 or len({each[position] for each in possible}) > 1
