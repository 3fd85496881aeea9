"""One simulated person in one room with one device, drawn from a seed."""

from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any, Literal

import numpy as np

from gazehatch.schemas.setup import Camera, ScreenSize, Setup
from gazehatch.webui_screens.target import TARGET_DISCS

Colour = tuple[int, int, int]
Attention = Literal["following", "still", "distracted", "glancing"]

_PHONE_SCREEN = ScreenSize(width_px=430, height_px=932, width_mm=71.2, height_mm=154.4)
PHONE = Setup(screen=_PHONE_SCREEN, camera=Camera(x_mm=41.0, y_mm=5.0), device="Simulated phone")
CAMERA_BELOW = Setup(screen=_PHONE_SCREEN, camera=Camera(x_mm=30.2, y_mm=149.4), device="Simulated phone")
LAPTOP = Setup(
    screen=ScreenSize(width_px=1440, height_px=900, width_mm=286.0, height_mm=179.0),
    camera=Camera(x_mm=143.0, y_mm=-7.0),
    device="Simulated laptop",
)

DIM_ROOM = 0.04
MEAN_EYE_SPACING_MM = 63.0
SKINS = ((236, 196, 172), (222, 172, 142), (198, 146, 110), (164, 112, 80), (120, 80, 58))
HAIRS = ((28, 24, 24), (62, 42, 30), (104, 70, 42), (150, 116, 70))
IRISES = {
    "blue": (96, 128, 156),
    "green": (98, 116, 80),
    "hazel": (124, 94, 52),
    "brown": (96, 56, 28),
    "dark": (54, 36, 28),
    "pale": (150, 168, 180),
}
COMMON_IRISES = ("blue", "green", "hazel", "brown", "dark")


@dataclass(frozen=True)
class Lamp:
    """A light that the cornea mirrors. Its angles are from the camera, as the image's right and up."""

    right_deg: float
    up_deg: float
    radius_deg: float
    brightness: float
    """The light of its reflection, where 1 is the sensor's white."""


@dataclass(frozen=True)
class Window:
    """A window with four panes, placed like a lamp."""

    right_deg: float
    up_deg: float
    width_deg: float
    height_deg: float
    brightness: float


@dataclass(frozen=True)
class Glasses:
    """Each lens mirrors the screen. That glare slides over the lens as the head turns."""

    glare: float = 0.0
    """The light of a white screen's glare, where 1 is the sensor's white. From about 1 it hides what is behind."""
    glare_offsets_mm: tuple[tuple[float, float], tuple[float, float]] = ((0, 0), (0, 0))
    """From the left and the right eye to the glare's middle with the head at rest, to the image's right and down."""
    glare_size_mm: tuple[float, float] = (20, 14)
    rim_mm: float = 2.5
    colour: Colour = (34, 28, 28)


@dataclass(frozen=True)
class Scene:
    seed: int
    setup: Setup = field(hash=False)

    skin: Colour
    hair: Colour
    iris: str
    """A key of `IRISES`."""
    iris_radius_mm: float
    pupil_radius_mm: float
    eye_spacing_mm: float
    upper_lid_mm: float
    """How far the open lid stands above the eye's middle."""
    offsets_deg: tuple[tuple[float, float], tuple[float, float]]
    """From the line of sight to the optical axis, outward and down, for the left and the right eye."""

    lower_lid_mm: float
    lid_follow: float
    """How far the upper lid moves for each millimetre that the iris moves up or down."""
    limbal_ring: float
    """The brightness of the iris's rim, against the rest of it."""
    cornea_radius_mm: float
    face_length: float
    face_depth: float
    """Both against the average head's."""
    head_yaw_deg: float
    head_pitch_deg: float
    """At rest, from facing the device: to the image's right, and up."""

    frame_size: tuple[int, int]
    focal_share: float
    """The focal length over the frame's long side."""
    gamma: float
    contrast: float
    """How far the camera's tone curve is bent into an S, from 0 to 1."""
    sharpening: float
    """The amount of the camera's unsharp mask."""
    exposure_lag_ms: float
    auto_exposure: float
    """The share of the screen's light that the camera cancels, after that lag."""
    screen_gamma: float
    distance_mm: float
    latency_ms: float
    noise: float
    """The sensor's standard deviation in an office, in grey levels."""
    lamps: tuple[Lamp, ...]
    windows: tuple[Window, ...]
    room_reflection: float
    """The light of the walls in the cornea, against which the device and the lashes stand out dark."""
    light_deg: tuple[float, float]
    """Where most of the light on the face comes from, placed like a lamp."""

    eye_shade: float = 1.0
    """What the brows' shadow multiplies the eyeballs' grey levels by."""
    glasses: Glasses | None = None
    head_roll_deg: float = 0.0
    """Clockwise in the image, added to a slight roll that differs by session."""
    turn_deg: tuple[float, float] = (0, 0)
    """How far the head swings to either side of its rest, in yaw and in pitch."""
    turn_period_s: float = 3.0
    cut_below_eyes_mm: float | None = None
    """Where the frame's bottom edge crosses the face. The nose ends at about 48 and the mouth is at 70."""
    states_focal: bool = False
    """Whether the set-up that is handed over holds the true focal length."""
    reflection_strength: float = 1.0
    """Of the screen in the cornea. With 0 there is none."""
    sitting: int = 0
    """The session's number. The head rests in another position in each."""
    room_light: float = 1.0
    """1 is an office."""
    screen_light: float = 0.12
    """What a white screen adds on the face, in the same unit."""
    blur_px: float = 0.0
    """The standard deviation of defocus blur."""
    frozen_frames: int = 0
    """For how long the camera repeats one image, from the middle of each clip."""
    sway_mm: float = 1.5
    blinks_per_s: float = 0.2
    attention: Attention = "following"
    target_discs: tuple[tuple[float, int], ...] = TARGET_DISCS
    """Diameter in mm and grey of each, in painting order."""

    @property
    def focal_px(self) -> float:
        return self.focal_share * max(self.frame_size)

    @property
    def stated_setup(self) -> Setup:
        """What the analysis is told."""
        if not self.states_focal:
            return self.setup
        camera = self.setup.camera.model_copy(update={"focal_px": self.focal_px})
        return self.setup.model_copy(update={"camera": camera})

    @property
    def head_scale(self) -> np.ndarray:
        return np.array([self.eye_spacing_mm / MEAN_EYE_SPACING_MM, self.face_length, self.face_depth])

    @property
    def exposure(self) -> float:
        """A camera makes up for only part of a dim room, and its noise grows as it does."""
        return self.room_light**-0.25

    def random(self, *purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose])


def draw_scene(seed: int, setup: Setup = PHONE, **overrides: Any) -> Scene:
    """An upright screen is held like a phone, and a wide one stands like a laptop. Any field can be overridden."""
    rng = np.random.default_rng(seed)
    is_phone = setup.screen.height_px > setup.screen.width_px
    long_side = int(rng.choice((1920, 2560, 3840) if is_phone else (1920, 2560)))
    short_side = long_side * 9 // 16
    more = np.random.default_rng([seed, 8])

    def normal(mean: float, deviation: float) -> float:
        return mean + deviation * float(np.clip(more.normal(), -2.5, 2.5))

    kappa_deg = normal(5, 1.2), normal(1.5, 1)
    left, right = ((rng.normal(kappa_deg[0], 0.6), rng.normal(kappa_deg[1], 0.6)) for _ in range(2))
    scene = Scene(
        seed=seed,
        setup=setup,
        skin=SKINS[rng.integers(len(SKINS))],
        hair=HAIRS[rng.integers(len(HAIRS))],
        iris=str(rng.choice(COMMON_IRISES)),
        iris_radius_mm=5.86 + 0.21 * _deviate(rng),
        pupil_radius_mm=rng.uniform(1.5, 2.2),
        eye_spacing_mm=MEAN_EYE_SPACING_MM + 3.6 * _deviate(rng),
        upper_lid_mm=rng.uniform(4.4, 5.6),
        offsets_deg=(left, right),
        frame_size=(short_side, long_side) if is_phone else (long_side, short_side),
        distance_mm=rng.uniform(270, 360) if is_phone else rng.uniform(450, 550),
        latency_ms=float(rng.integers(35, 120)),
        noise=rng.uniform(1, 2.5),
        lamps=(
            Lamp(rng.uniform(-60, 60), rng.uniform(35, 55), rng.uniform(3, 6), 3.0),
            Lamp(rng.choice((-1, 1)) * rng.uniform(45, 70), rng.uniform(10, 35), rng.uniform(9, 14), 0.06),
        ),
        lower_lid_mm=more.uniform(5.2, 6),
        lid_follow=more.uniform(0.8, 1),
        limbal_ring=more.uniform(0.55, 0.8),
        cornea_radius_mm=normal(7.8, 0.26),
        face_length=normal(0.97, 0.035),
        face_depth=normal(0.97, 0.06),
        head_yaw_deg=normal(0, 3),
        head_pitch_deg=normal(0, 3),
        focal_share=more.uniform(0.64, 0.87) if is_phone else more.uniform(0.66, 0.95),
        gamma=more.uniform(1.9, 2.4),
        contrast=more.uniform(0, 0.3),
        sharpening=more.uniform(0, 0.8),
        exposure_lag_ms=150 * 5 ** more.random(),
        auto_exposure=more.uniform(0, 0.6),
        screen_gamma=more.uniform(2.1, 2.4),
        windows=(
            Window(more.choice((-1, 1)) * more.uniform(35, 70), more.uniform(0, 15), 22, 30, more.uniform(0, 0.15)),
        ),
        room_reflection=more.uniform(0.002, 0.012),
        light_deg=(more.uniform(-25, 25), more.uniform(5, 30)),
    )
    return replace(scene, **overrides)


def _deviate(rng: np.random.Generator) -> float:
    """A standard normal value within 2.5 deviations, from one uniform draw."""
    return NormalDist().inv_cdf(rng.uniform(0.006, 0.994))
