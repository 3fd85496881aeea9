"""The same page and the same upload in Firefox and WebKitGTK."""

import io
import json
import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pytest
from flask import Response, request
from PIL import Image

from gazehatch.curator.extractors import finder
from gazehatch.schemas.captured_clip import read_header
from gazehatch.schemas.tables.visits import Visit
from gazehatch.server.running import running
from tests.fixtures.participant_page import TICK_REQUIRED, reacting_camera_script

# Firefox's test camera must open as the page asks. It shows one flat colour, so a drawn face then takes its place.
DRAWN_FACE = f"""
const openOwnCamera = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
{reacting_camera_script()}
const openFace = navigator.mediaDevices.getUserMedia;
navigator.mediaDevices.getUserMedia = async (constraints) => {{
    (await openOwnCamera(constraints)).getTracks()[0].stop();
    return openFace(constraints);
}};
"""
# WebKitGTK cannot film a canvas. Its test camera shows colour bars, which stand in for the eyes.
COLOUR_BARS = finder.EyePositions(((0.1, 0.7), (0.25, 0.7)), 0.04, True, face_count=1, brightness=0.5, distance_mm=400)
AUTOPILOT = f"""
setInterval(() => {{
    const [step, canGoOn] = ({TICK_REQUIRED})();
    navigator.sendBeacon("/seen", `${{step}}: ${{document.querySelector("main").innerText}}`);
    if (canGoOn && step !== "problem") document.querySelector("button[type=submit]").click();
}}, 300);
"""


@contextmanager
def started(*command, **environment):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | environment, start_new_session=True, **quiet) as process:
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def firefox(link, folder):
    program = shutil.which("firefox-esr") or pytest.skip("needs firefox-esr on PATH")
    # Whatever Firefox would fetch for itself goes to the test's own server.
    proxy = {"type": 1, "http": "127.0.0.1", "ssl": "127.0.0.1", "failover_direct": False, "allow_bypass": False}
    proxy |= dict.fromkeys(("http_port", "ssl_port"), urlsplit(link).port)
    preferences = {f"network.proxy.{name}": value for name, value in proxy.items()} | {
        "network.dns.disabled": True,
        "network.connectivity-service.enabled": False,
        "media.navigator.streams.fake": True,
        "media.navigator.permission.disabled": True,
        "datareporting.policy.dataSubmissionEnabled": False,
        "browser.aboutwelcome.enabled": False,
        "termsofuse.bypassNotification": True,
    }
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in preferences.items())
    (folder / "user.js").write_text("\n".join(lines))
    with started(program, "--headless", "--no-remote", "--profile", folder, link, HOME=str(folder)):
        yield


@contextmanager
def webkit(link, folder):
    browser = next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"), None)
    if not (browser and shutil.which("WebKitWebDriver") and shutil.which("xvfb-run")):
        pytest.skip("needs webkit2gtk-driver and xvfb")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def command(path, body):
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}{path}", json.dumps(body).encode()) as reply:
            return json.load(reply)["value"]

    options = {"binary": str(browser), "args": ["--automation", "--enable-mock-capture-devices=true"]}
    # Without a graphics processor, its usual video path draws black.
    in_software = dict.fromkeys(("WEBKIT_GST_DISABLE_GL_SINK", "WEBKIT_SKIA_ENABLE_CPU_RENDERING"), "1")
    with started("xvfb-run", "-a", "WebKitWebDriver", f"--port={port}", HOME=str(folder), **in_software):
        for _ in range(300):
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.1)
        session = command("/session", {"capabilities": {"alwaysMatch": {"webkitgtk:browserOptions": options}}})
        command(f"/session/{session['sessionId']}/url", {"url": link})
        yield


@pytest.mark.parametrize("engine", [firefox, webkit])
def test_a_study_is_finished_and_its_patches_are_where_they_claim(
    engine, app, short_study, rows, clips, workspace, tmp_path, face_jpeg, monkeypatch
):
    app.add_url_rule("/face.jpg", "face", lambda: Response(face_jpeg, mimetype="image/jpeg"))
    seen, script = ["nothing"], DRAWN_FACE + AUTOPILOT if engine is firefox else AUTOPILOT
    if engine is webkit:
        monkeypatch.setattr(finder, "find_eyes", lambda jpeg: COLOUR_BARS)
    app.add_url_rule("/autopilot.js", "autopilot", lambda: Response(script, mimetype="text/javascript"))
    app.add_url_rule("/seen", "seen", lambda: seen.append(request.get_data(as_text=True)) or "", methods=["POST"])

    @app.after_request
    def add_autopilot(response):
        if request.endpoint == "collector.pages.study":
            response.data += b'<script src="/autopilot.js"></script>'
        return response

    with running(app) as url, engine(url + short_study(), tmp_path):
        deadline = time.monotonic() + 180
        while not seen[-1].startswith(("done", "problem")) and time.monotonic() < deadline:
            time.sleep(0.2)
    assert seen[-1].startswith("done"), "\n".join(dict.fromkeys(seen))
    assert rows(Visit)[0].finished_at

    for clip, header in clips():
        with workspace.files.open(clip.media_key) as file:
            frame = read_header(file).frames[0]
            whole = Image.open(io.BytesIO(file.read(frame.overview_bytes))).resize((header.width, header.height))
            assert len(frame.patches) == 2
            for patch in frame.patches:
                picture = np.asarray(Image.open(io.BytesIO(file.read(patch.size_bytes))), float)
                same_part = whole.crop((patch.x, patch.y, patch.x + patch.width, patch.y + patch.height))
                assert np.abs(picture - same_part).mean() < 0.3 * picture.std(axis=(0, 1)).mean()
