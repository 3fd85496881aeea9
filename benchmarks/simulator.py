"""The simulator: what a frame costs, how MediaPipe takes its faces, and its geometry beside other renders."""

import argparse
import io
import json
import time
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from gazehatch.curator.extractors.face_finder import FaceFinder
from gazehatch.simulator.capture import OVERVIEW_LONG_SIDE_PX, write_captured_clip
from gazehatch.simulator.cases import draw_case, draw_mixed_scene
from gazehatch.simulator.filming import SimulatedFrame, film
from gazehatch.simulator.recording import pursuit_log
from gazehatch.simulator.scene import CAMERA_BELOW, DIM_ROOM, LAPTOP, PHONE, Scene, draw_scene
from gazehatch.simulator.stills import still

SCREENS = {"white": np.full((93, 43, 3), 255, np.uint8)}
PEOPLE = 120


def shots_of(scene: Scene, ordinal: int = 0, seconds: float = 3) -> list[SimulatedFrame]:
    return list(film(scene, pursuit_log(scene, list(SCREENS), ordinal, seconds), SCREENS))


def print_costs() -> None:
    for size, cases in (((1080, 1920), []), ((2160, 3840), []), ((1080, 1920), ["turning"])):
        scene = draw_case(1, *cases, frame_size=size, distance_mm=300)
        start = time.process_time()
        shots = shots_of(scene)
        write_captured_clip(io.BytesIO(), shots, pursuit_log(scene, list(SCREENS)))
        captured = time.process_time()
        for shot in shots:
            shot.whole()
        captured_ms, whole_ms = np.diff([start, captured, time.process_time()]) * 1000 / len(shots)
        print(f"{size[0]}p", *cases, end=", ")
        print(f"CPU ms a frame: {captured_ms:.1f} captured and encoded, {whole_ms:.1f} whole", end=" ")
        print(f"({whole_ms / captured_ms:.1f} times)")


def print_faces_found() -> None:
    finder, found = FaceFinder(tracking=False), 0
    for seed in range(PEOPLE):
        scene = draw_mixed_scene(seed, (PHONE, CAMERA_BELOW, LAPTOP)[seed % 3], room_light=1 if seed % 4 else DIM_ROOM)
        overview = shots_of(scene, seconds=0.1)[0].whole(OVERVIEW_LONG_SIDE_PX / max(scene.frame_size))
        found += finder.find(overview).face_count == 1
    print(f"MediaPipe found {found} of {PEOPLE} faces, a quarter of them in a dim room")


def mesh_turns_deg(finder: FaceFinder, seed: int, turns_deg: Sequence[tuple[float, float]]) -> np.ndarray:
    """Yaw and pitch of the rotation that best takes the mesh of a person at rest to that of each turned head."""
    meshes = []
    for yaw_deg, pitch_deg in ((0, 0), *turns_deg):
        scene = draw_scene(seed, head_yaw_deg=yaw_deg, head_pitch_deg=pitch_deg, frame_size=(480, 640), distance_mm=380)
        landmarks = finder.find(still(scene, (215, 300)).whole()).landmarks
        assert landmarks, "MediaPipe found no face"
        meshes.append(landmarks.points - landmarks.points.mean(axis=0))
    fits = (np.linalg.svd(mesh.T @ meshes[0]) for mesh in meshes[1:])
    x, y, z = np.array([(left @ right)[:, 2] for left, _, right in fits]).T
    return np.degrees(np.column_stack([np.arctan2(-x, z), np.arcsin(y)]))


def print_turns() -> None:
    finder, turns_deg = FaceFinder(tracking=False), [(-30, 0), (30, 0), (0, -30), (0, 30)]
    seen_deg = np.array([mesh_turns_deg(finder, seed, turns_deg) for seed in range(20)])
    for turn, mean, deviation in zip(turns_deg, seen_deg.mean(axis=0), seen_deg.std(axis=0), strict=True):
        print(f"Yaw and pitch {turn}: the mesh turns by {mean.round(1)}, with a deviation of {deviation.round(1)}")


def geometry(truth: pd.DataFrame) -> pd.Series:
    figures = {name: truth[f"left_{name}"].mean() for name in ("iris_radius", "reflection_width", "reflection_height")}
    for axis, size in (("x", "width"), ("y", "height")):
        vector = (truth[f"left_reflection_{axis}"] - truth[f"left_iris_{axis}"]) / truth[f"left_reflection_{size}"]
        figures[f"vector_span_{axis}"] = np.polyfit(truth[f"target_{axis}_px"], vector, 1)[0] * getattr(
            PHONE.screen, f"{size}_px"
        )
    return pd.Series(figures)


def print_geometry(folder: Path) -> None:
    distance_mm = json.loads((folder / "truth.json").read_text())["distance_mm"]
    scene = draw_scene(
        1,
        frame_size=(2160, 3840),
        distance_mm=distance_mm,
        iris_radius_mm=5.85,
        cornea_radius_mm=7.8,
        focal_share=2800 / 3840,
    )
    ours = pd.DataFrame(shot.truth for ordinal in range(4) for shot in shots_of(scene, ordinal, seconds=7))
    table = pd.DataFrame({"simulator": geometry(ours), folder.name: geometry(pd.read_csv(folder / "truth.csv"))})
    print(table.assign(ratio=table["simulator"] / table[folder.name]).round(2))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, help="A folder with data/rendered/phone-4k-brown.")
    shared = parser.parse_args().shared
    cv2.setNumThreads(1)
    print_costs()
    print_faces_found()
    print_turns()
    if shared:
        print_geometry(shared / "data/rendered/phone-4k-brown")
