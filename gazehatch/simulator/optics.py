"""Where an eye and what it mirrors appear to a pinhole camera.

Points are millimetres from the camera: x to the image's right, y down and z toward the person.
The screen lies in the plane z = 0, and the participant's right is the image's left.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from gazehatch.schemas.errors import BadInput
from gazehatch.schemas.setup import Setup
from gazehatch.simulator.scene import Scene

APEX_AHEAD_MM = 13.1
"""From the eyeball's centre of rotation to the cornea's apex."""
PIVOT_MM = np.array([0, -1.4, 5.0])
"""Halfway between the centres of rotation, in head coordinates."""
IRIS_AHEAD_MM = 5.5
"""About how far the irises lie before the mean of the eye corners."""
OUTWARD = {"left": 1, "right": -1}
"""The direction along x from the nose to each eye."""


@dataclass(frozen=True)
class Display:
    """The drawing area as a rectangle in space."""

    origin_mm: np.ndarray
    mm_per_px: np.ndarray
    size_px: np.ndarray

    @classmethod
    def of(cls, setup: Setup) -> "Display":
        screen, camera, area = setup.screen, setup.camera, setup.area
        known = np.array([screen.width_mm, screen.height_mm, camera.x_mm, camera.y_mm, area.x_px, area.y_px], float)
        if np.isnan(known).any():
            raise BadInput("A simulated device needs the size of its screen and the place of its camera.")
        size_mm, camera_mm, offset_px = known.reshape(3, 2)
        mm_per_px = size_mm / (screen.width_px, screen.height_px)
        facing = np.array([-1, 1])
        origin_mm = facing * (offset_px * mm_per_px - camera_mm)
        return cls(origin_mm, facing * mm_per_px, np.array([area.width_px, area.height_px]))

    def to_space(self, points_px: np.ndarray) -> np.ndarray:
        flat = self.origin_mm + points_px * self.mm_per_px
        return np.concatenate([flat, np.zeros_like(flat[..., :1])], axis=-1)

    def to_px(self, points_mm: np.ndarray) -> np.ndarray:
        return (points_mm[..., :2] - self.origin_mm) / self.mm_per_px


@dataclass(frozen=True)
class PinholeCamera:
    """A pinhole camera, or a scaled window of one. Pixel centres are at integers."""

    focal_px: float
    centre_px: np.ndarray

    @classmethod
    def of(cls, scene: Scene) -> "PinholeCamera":
        return cls(scene.focal_px, (np.array(scene.frame_size) - 1) / 2)

    def window(self, x: float, y: float, scale: float = 1.0) -> "PinholeCamera":
        """The camera whose first pixel starts where pixel (x, y) of this one does."""
        return PinholeCamera(self.focal_px * scale, (self.centre_px - (x, y) + 0.5) * scale - 0.5)

    def project(self, points_mm: np.ndarray) -> np.ndarray:
        return self.centre_px + self.focal_px * points_mm[..., :2] / points_mm[..., 2:]

    def rays(self, width: int, height: int) -> np.ndarray:
        rays = np.ones((height, width, 3))
        rays[..., 0] = (np.arange(width) - self.centre_px[0]) / self.focal_px
        rays[..., 1] = (np.arange(height)[:, None] - self.centre_px[1]) / self.focal_px
        return unit(rays)


@dataclass(frozen=True)
class Head:
    """A pose, from head coordinates (see `head_shape`) to the camera's. With no rotation the face is toward -z."""

    translation_mm: tuple[float, ...]
    rotation_vector: tuple[float, ...] = (0.0, 0.0, 0.0)
    """Rodrigues' form."""

    @classmethod
    def of(cls, centre_mm: np.ndarray, rotation: np.ndarray) -> "Head":
        return cls(tuple(centre_mm.tolist()), tuple(cv2.Rodrigues(rotation)[0].ravel().tolist()))

    @cached_property
    def centre_mm(self) -> np.ndarray:
        return np.array(self.translation_mm)

    @cached_property
    def rotation(self) -> np.ndarray:
        return cv2.Rodrigues(np.array(self.rotation_vector, float))[0]

    def to_space(self, points_mm: np.ndarray) -> np.ndarray:
        return self.centre_mm + points_mm @ self.rotation.T

    def from_space(self, points_mm: np.ndarray) -> np.ndarray:
        return (points_mm - self.centre_mm) @ self.rotation


@dataclass(frozen=True)
class Eyeball:
    pivot_mm: np.ndarray
    axis: np.ndarray
    iris_radius_mm: float
    cornea_radius_mm: float

    @classmethod
    def looking_at(cls, point_mm: np.ndarray, scene: Scene, head: Head, side: str) -> "Eyeball":
        pivot = PIVOT_MM + np.array([OUTWARD[side] * scene.eye_spacing_mm / 2, 0, 0])
        x, y, z = unit(head.from_space(point_mm) - pivot)
        outward, down = scene.offsets_deg[side == "right"]
        axis = toward(np.degrees(np.arctan2(x, -z)) + OUTWARD[side] * outward, -np.degrees(np.arcsin(y)) - down)
        return cls(head.to_space(pivot), head.rotation @ axis, scene.iris_radius_mm, scene.cornea_radius_mm)

    @cached_property
    def cornea_mm(self) -> np.ndarray:
        """The cornea's centre of curvature."""
        return self.pivot_mm + (APEX_AHEAD_MM - self.cornea_radius_mm) * self.axis

    @cached_property
    def iris_mm(self) -> np.ndarray:
        """The centre of the circle where the cornea meets the white."""
        return self.cornea_mm + np.sqrt(self.cornea_radius_mm**2 - self.iris_radius_mm**2) * self.axis

    def iris_frame(self) -> np.ndarray:
        """The iris's centre, and the points one radius across and one radius down from it."""
        x, y, z = self.axis
        across, down = unit(np.array([[-z, 0, x], [-x * y, x * x + z * z, -z * y]]))
        return self.iris_mm + self.iris_radius_mm * np.array([np.zeros(3), across, down])

    def glints(self, sources_mm: np.ndarray) -> np.ndarray:
        """The points of the cornea that mirror these sources into the camera."""
        centre = points = self.cornea_mm
        for _ in range(3):
            points = centre + self.cornea_radius_mm * unit(unit(sources_mm - points) - unit(points))
        return points

    def mirrored(self, rays: np.ndarray) -> np.ndarray:
        """Where rays from the camera meet the screen's plane, after the cornea has turned them back."""
        centre = self.cornea_mm
        along = rays @ centre
        depth = np.sqrt(np.maximum(along**2 - centre @ centre + self.cornea_radius_mm**2, 0))
        hits = rays * (along - depth)[..., None]
        turned = rays + (hits - centre) * (2 * depth / self.cornea_radius_mm**2)[..., None]
        return hits - turned * hits[..., 2:] / np.minimum(turned[..., 2:], -1e-3)


def toward(right_deg: float, up_deg: float) -> np.ndarray:
    """The unit vector at these angles from -z, to the image's right and up."""
    right, up = np.radians([right_deg, up_deg])
    return np.array([np.sin(right) * np.cos(up), -np.sin(up), -np.cos(right) * np.cos(up)])


def rotation_of(yaw_deg: float, pitch_deg: float, roll_deg: float) -> np.ndarray:
    """Rolls a head clockwise in the image, tips its face up, and then turns it to the image's right."""
    yaw, pitch, roll = (
        cv2.Rodrigues(row)[0] for row in np.radians([[0, -yaw_deg, 0], [-pitch_deg, 0, 0], [0, 0, roll_deg]])
    )
    return yaw @ pitch @ roll


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
