import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from gazehatch.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def fenced(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def test_the_reference_is_what_the_code_writes():
    writer = runpy.run_path(str(ROOT / "docs/write_reference.py"))
    assert writer["PAGE"].read_text("utf-8") == writer["reference"](), "run `python docs/write_reference.py`"
    assert writer["STUB"].read_text("utf-8") == writer["stub"](), "run `python docs/write_reference.py`"


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text("utf-8")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_have_the_options_shown(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], target

    for line in re.findall(r"^(?:uv run )?gazehatch (.*)", "".join(fenced(page, "sh")), re.M):
        command, words = typer.main.get_command(app), shlex.split(line.removesuffix("\\"), comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0) if words[0] in command.commands else "build"]
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word for word in words if word.startswith("-")} <= known, line


def test_the_python_api_page_runs(simulated_recording, tmp_path, monkeypatch):
    shutil.copytree(simulated_recording, tmp_path / "recordings" / "p07")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in fenced(ROOT / "docs/python.md", "python"):
        exec(example, names)
    assert 0 < len(names["usable"]) == len(names["dataset"]["train"]) < len(names["table"])
    assert names["app"].test_client().get("/health").status_code == 200


def test_the_recording_description_in_the_manual_is_valid():
    from gazehatch.schemas.recording import RecordingDescription

    (example,) = fenced(ROOT / "docs/formats.md", "json")
    assert RecordingDescription.model_validate_json(example).setup.area.y_px == 59
