"""What to tell a participant about their position in front of the camera. The image is not kept."""

from typing import Any

from gazehatch.schemas.protocol import Capture

# The focal length is assumed, so these lie a quarter beyond 45 cm for a phone and 70 cm for a computer.
HANDHELD_LIMIT_MM = 560
COMPUTER_LIMIT_MM = 880
DARK_BELOW = 0.1
"""Low enough for dark skin in an ordinary room."""


def guide(jpeg: bytes, frame_width_px: float, handheld: bool, capture: Capture) -> dict[str, Any]:
    """`advice` names a text. Only `can_record` binds: the rest is too rough to turn anyone away."""
    # Imported here because MediaPipe takes a second to load, and most users of the app never need it.
    from gazehatch.curator.extractors.finder import find_eyes

    seen = find_eyes(jpeg)
    if seen is None:
        return {"advice": "no_face", "can_record": False, "eyes": None}
    faults = {
        "eyes_outside": not seen.has_room,
        "small_iris": seen.iris_width * frame_width_px < capture.min_iris_px,
        "second_face": seen.face_count > 1,
        "too_far": seen.distance_mm > (HANDHELD_LIMIT_MM if handheld else COMPUTER_LIMIT_MM),
        "dark": seen.brightness < DARK_BELOW,
    }
    return {
        "advice": next((name for name, found in faults.items() if found), "good"),
        "can_record": not (faults["small_iris"] or faults["eyes_outside"]),
        "eyes": {"centres": seen.eyes, "iris_width": seen.iris_width},
    }
