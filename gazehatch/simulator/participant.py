"""A simulated person who takes part through the collector's HTTP API, as a browser would."""

import hashlib
import io
import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from http.client import HTTPConnection
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

import cv2
import numpy as np

from gazehatch.curator.tasks import recorded_task
from gazehatch.schemas.errors import GazehatchError
from gazehatch.schemas.plan import ClipPlan, Plan
from gazehatch.simulator.capture import perform, recording_ms, write_captured_clip
from gazehatch.simulator.filming import as_shown, film
from gazehatch.simulator.scene import Scene
from gazehatch.webui_screens.images import open_image

REST_MS = 2500
SCREEN_SCALE = 0.25
"""A cornea resolves far less of a screen than even this."""
TIMEOUT_S = 300
IRIS_ANSWERS = {"dark": "Dark brown", "green": "Green", "blue": "Blue or grey", "pale": "Blue or grey"}


@dataclass(frozen=True)
class Volunteer:
    scene: Scene
    audience: str = "public"
    leaves_after: int | None = None
    """The number of clips that a drop-out uploads."""

    @property
    def recruiting_id(self) -> str:
        return f"sim-{self.scene.seed}"


def take_part(link: str, volunteer: Volunteer) -> str:
    """Go from a study's link to its end, and return the pseudonym. The study should be a synthetic one."""
    cv2.setNumThreads(1)
    address = urlsplit(link)
    api, study_path = _Api(address.netloc), f"/api/studies/{address.path.rpartition('/')[2]}"
    study = api.send("GET", study_path)
    audience = volunteer.audience if volunteer.audience in study["audiences"] else study["audiences"][0]
    consent = {"consent_version": study["consent_version"], "agreed": True, "eligible": True, "audience": audience}
    joined = api.send("POST", f"{study_path}/participants", consent | {"recruiting_id": volunteer.recruiting_id})
    api.headers["Authorization"] = f"Bearer {joined['token']}"
    api.send("PUT", "/api/me/answers", _answers(study["questions"], volunteer.scene))
    for path, clip in islice(_recordings(api, volunteer.scene), volunteer.leaves_after):
        api.request("PUT", path, clip, {"X-Content-SHA256": hashlib.sha256(clip).hexdigest()})
    return joined["participant"]


def record_clip(scene: Scene, plan: Plan, clip: ClipPlan, screens: dict[str, np.ndarray], start_ms: float) -> bytes:
    """The captured clip that a browser would upload."""
    log = perform(plan, clip, start_ms, scene.random(6, plan.round, clip.ordinal))
    keys = {key.letter: (key.x_px, key.y_px) for key in plan.keys}
    letters_px = [keys[letter] for letter in clip.cue or ""] if recorded_task(clip.task).looks_at == "keys" else []
    frames = film(replace(scene, sitting=plan.round), log, screens, letters_px)
    file = io.BytesIO()
    write_captured_clip(file, list(frames), log)
    return file.getvalue()


class _Api:
    def __init__(self, host: str) -> None:
        self.host = host
        self.headers: dict[str, str] = {}

    def request(
        self, method: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None
    ) -> bytes:
        with closing(HTTPConnection(self.host, timeout=TIMEOUT_S)) as connection:
            connection.request(method, path, body, self.headers | (headers or {}))
            response = connection.getresponse()
            content = response.read()
        if response.status >= 400:
            raise GazehatchError(f"The server refused a simulated participant ({response.status}): {content[:300]!r}")
        return content

    def send(self, method: str, path: str, content: object = None) -> Any:
        body = None if content is None else json.dumps(content).encode()
        return json.loads(self.request(method, path, body, {"Content-Type": "application/json"}) or "null")


def _answers(questions: list[dict[str, Any]], scene: Scene) -> dict[str, str]:
    """The truth where the scene has one, and otherwise any choice."""
    rng = scene.random(7)
    true = {
        "glasses": "Yes" if scene.glasses else "No",
        "iris_colour": IRIS_ANSWERS.get(scene.iris, "Light brown or hazel"),
        "lighting": "It is dim" if scene.room_light < 0.5 else "Lamps",
    }
    return {
        name: true[name] if true.get(name) in choices else choices[rng.integers(len(choices) - 1)]
        for name, choices in ((question["name"], question["choices"]) for question in questions)
    }


def _recordings(api: _Api, scene: Scene) -> Iterator[tuple[str, bytes]]:
    """Each clip of each session, with the path that it is to be uploaded to."""
    clock_ms = 0.0
    while api.send("GET", "/api/me")["completion"] is None:
        session = api.send("POST", "/api/sessions", {"setup": scene.stated_setup.model_dump(mode="json")})
        plan, base = Plan.model_validate(session["plan"]), f"/api/sessions/{session['id']}"
        screens: dict[str, np.ndarray] = {}
        for clip in plan.clips:
            start_ms, clock_ms = clock_ms + REST_MS, clock_ms + REST_MS + recording_ms(plan, clip)
            if clip.ordinal in session["stored"]:
                continue
            for name in {change.screen for change in clip.screens} - set(screens):
                image = open_image(api.request("GET", f"{base}/screens/{name}?scale={SCREEN_SCALE}"))
                screens[name] = as_shown(image, scene.setup, SCREEN_SCALE)
            yield f"{base}/clips/{clip.ordinal}/0", record_clip(scene, plan, clip, screens, start_ms)
