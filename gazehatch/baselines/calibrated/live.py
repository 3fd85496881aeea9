"""A page where a person calibrates on the letter keys and then types by gaze. It keeps nothing but in memory."""

import io
import mimetypes
import secrets
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from flask import Blueprint, Flask, Response, request

from gazehatch.baselines.calibrated.locally_linear import appearance
from gazehatch.baselines.calibrated.words import TOP, KeyCalibration, Vocabulary
from gazehatch.collector.guidance import guide
from gazehatch.collector.pages import render
from gazehatch.collector.uploads import MAX_CLIP_BYTES
from gazehatch.collector.web import HEADERS, collector
from gazehatch.curator.extractors.blinks import BLINK_OPENNESS, find_blinks
from gazehatch.curator.extractors.crops import corner_image
from gazehatch.curator.extractors.measurement import detect_frames
from gazehatch.curator.media.captured import count_frames, read_frames
from gazehatch.curator.privacy.consent import FRAME_BUDGET_BYTES, page_texts
from gazehatch.curator.tasks.backdrops import backdrop_png
from gazehatch.curator.tasks.keyboard import Keyboard
from gazehatch.curator.tasks.plans import make_plan
from gazehatch.schemas.contract import validating
from gazehatch.schemas.errors import BadInput, Conflict, GazehatchError, NotFound
from gazehatch.schemas.plan import LOWEST_FPS, Plan
from gazehatch.schemas.protocol import Protocol
from gazehatch.schemas.setup import ScreenSize, Setup

MAX_SITTINGS = 20
SIDE_LIMITS_PX = (100, 10_000)
PROTOCOL = Protocol(
    title="Type with your eyes",
    tasks=["keyboard"],
    # The plan's one word only sets how long any word may take.
    keyboard=Keyboard(words=["a" * 16]),
    texts={
        "camera_title": "Type with your eyes",
        "camera_text": "First you look at each of the 26 keys and click it. Then you type a word by looking at its "
        "letters in turn. Keep your head still throughout. Pictures stay on this computer, and none is saved.",
        "problem_unexpected": "Something went wrong. Check that `gazehatch live-typing` still runs, and try again.",
    },
)


@dataclass
class Sitting:
    setup: Setup
    plan: Plan
    averages: dict[str, np.ndarray] = field(default_factory=dict)

    def calibration(self) -> KeyCalibration:
        keys = self.plan.keys
        if len(self.averages) < len(keys):
            raise Conflict("Calibrate every key before typing.")
        eyes = np.stack([self.averages[key.letter] for key in keys])
        return KeyCalibration(
            [key.letter for key in keys], np.array([(key.x_px, key.y_px) for key in keys]), appearance(eyes)
        )


def create_typing_app(vocabulary: Vocabulary) -> Flask:
    mimetypes.add_type("text/javascript", ".js")
    app = Flask(__name__)
    app.config |= {"MAX_CONTENT_LENGTH": MAX_CLIP_BYTES, "TRUSTED_HOSTS": ["127.0.0.1", "localhost"]}
    # The collector's templates and scripts, without its routes and so without a workspace.
    folders = {"static_folder": "static", "static_url_path": collector.static_url_path, "template_folder": "templates"}
    app.register_blueprint(Blueprint(collector.name, collector.import_name, **folders))  # type: ignore[arg-type]
    app.add_url_rule("/", view_func=_page)
    app.add_url_rule("/api/guidance", view_func=_guidance, methods=["POST"])
    app.register_error_handler(GazehatchError, lambda error: ({"message": str(error)}, 400))
    sittings: dict[str, Sitting] = {}

    def sitting_at(name: str) -> Sitting:
        if name not in sittings:
            raise NotFound("This calibration is no longer in memory. Reload the page.")
        return sittings[name]

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.post("/api/sittings")
    def begin() -> dict[str, Any]:
        with validating("The drawing area"):
            setup = Setup(screen=ScreenSize.model_validate(request.get_json()))
        if not all(
            SIDE_LIMITS_PX[0] <= side <= SIDE_LIMITS_PX[1] for side in (setup.area.width_px, setup.area.height_px)
        ):
            raise BadInput("Each side of the drawing area must have {} to {} px.".format(*SIDE_LIMITS_PX))
        name = secrets.token_hex(16)
        sitting = sittings[name] = Sitting(setup, make_plan(PROTOCOL, setup, seed=name))
        for oldest in list(sittings)[:-MAX_SITTINGS]:
            sittings.pop(oldest, None)
        return {"id": name, "plan": sitting.plan.model_dump(mode="json")}

    @app.get("/api/sittings/<name>/keyboard")
    def keyboard(name: str) -> Response:
        sitting = sitting_at(name)
        return Response(backdrop_png(sitting.setup.area, sitting.plan.keys), mimetype="image/png")

    @app.put("/api/sittings/<name>/keys/<letter>")
    def calibrate(name: str, letter: str) -> dict[str, int]:
        sitting = sitting_at(name)
        if letter not in {key.letter for key in sitting.plan.keys}:
            raise NotFound("The keys are the letters a to z.")
        if len(eyes := _open_eyes(request.get_data())):
            sitting.averages[letter] = eyes.mean(axis=0)
        return {"frames": len(eyes)}

    @app.post("/api/sittings/<name>/words")
    def word(name: str) -> dict[str, Any]:
        calibration, eyes = sitting_at(name).calibration(), _open_eyes(request.get_data())
        gaze_px = calibration.gaze_px(appearance(eyes)) if len(eyes) else np.empty((0, 2))
        passed = calibration.keys_passed(gaze_px)
        return {"gaze_px": gaze_px.round().tolist(), "candidates": vocabulary.rank(passed)[:TOP] if passed else []}

    return app


def _page() -> str:
    settings = {
        "root": "",
        "link_token": "typing",
        "id_parameters": [],
        "fps": PROTOCOL.capture.fps,
        "lowest_fps": LOWEST_FPS,
        "frame_budget_bytes": FRAME_BUDGET_BYTES,
        "texts": page_texts(PROTOCOL),
    }
    return render("typing.html", PROTOCOL, settings=settings)


def _guidance() -> dict[str, Any]:
    return guide(request.get_data(), request.args.get("width_px", 0.0, type=float), False, PROTOCOL.capture)


def _open_eyes(clip: bytes) -> np.ndarray:
    """Eye images, shaped (frames, 2, 36, 60), from the frames of a captured clip that show both eyes open."""
    frames = read_frames(io.BytesIO(clip), mirrored=False)
    times_ms, openness, images = [], [], []
    for frame, detection in detect_frames(frames, count_frames(io.BytesIO(clip))):
        if (eyes := detection.eyes.values()) and all(eye.iris for eye in eyes):
            times_ms.append(frame.time_ms)
            openness.append(np.mean([eye.openness for eye in eyes]))
            images.append([corner_image(eye) for eye in eyes])
    if not images:
        return np.array([])
    opening = np.divide(openness, np.quantile(openness, 0.75))
    return np.array(images)[~find_blinks(opening, np.array(times_ms), [slice(None)], BLINK_OPENNESS)]
