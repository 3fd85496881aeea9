"""Sessions of real stills: who `other_face` takes for a stranger, and the 3D labels against depth maps.

The depth maps are those of https://github.com/jamiekoe/Geometric-Gaze-Estimation, taken with each tablet still.
"""

import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.real import sets
from benchmarks.real.photos import processed, read_photo, write_table
from gazehatch.cli.output import print_rows
from gazehatch.curator.extractors.face_finder import FaceFinder
from gazehatch.curator.geometry.camera import pixel_rays, unit_vectors
from gazehatch.curator.geometry.normalization import angle_between_deg
from gazehatch.curator.geometry.rotations import rodrigues_vectors, rotation_matrices

TABLET = {
    "columns": "image=frame,x=x,y=y",
    "units": "fraction",
    "screen_px": (2048, 2732),
    "screen_mm": (197, 262.9),
    "camera_mm": (98.5, -5),
    "focal_px": 597.8,
}
TABLET_CAMERA = np.array([[597.8, 0, 240.9], [0, 597.8, 319.0], [0, 0, 1]])
SITTINGS = {
    "a": [
        ("20250519_155927", "20250519_161312"),
        ("20250519_221543", "20250519_222036"),
        ("20250520_111418", "20250520_112623"),
        ("20250520_114040", "20250520_122935"),
    ],
    "b": [
        ("20250519_161753", "20250519_162453"),
        ("20250520_123055", "20250520_125717"),
        ("20250520_131600", "20250520_132133"),
    ],
}
"""When each person's selfies start and end. The set does not say who is who, so this is model-labelled."""
SELFIES_A_SITTING = 12


def rows(data: Path, shared: Path | None) -> list[dict]:
    parts = ("training", "test") if sets.has(data, sets.TABLET) else ()
    tablet = [row for part in parts for row in _tablet_rows(data / sets.TABLET / part, part == "training")]
    return tablet + (_strangers(data, shared) if sets.has(data, sets.SELFIES) else [])


def _tablet_rows(folder: Path, tuning: bool) -> list[dict]:
    frames = processed(folder / "pog.csv", **TABLET)
    with closing(FaceFinder(tracking=False)) as finder:
        points = np.array([_points_mm(finder, path) for path in sorted(folder.glob("rgb/*.png"), key=_number)])
    right, left, mouth, irises = points.reshape(-1, 4, 2, 3).mean(axis=2).swapaxes(0, 1)
    across = unit_vectors(left - right)
    back = unit_vectors(np.cross(across, mouth - (left + right) / 2))
    to_head = np.stack([across, np.cross(back, across), back], axis=1)
    turns_deg = np.degrees(rodrigues_vectors(to_head @ rotation_matrices(np.stack(frames["head_rotation"]))))
    origin, target, direction = (np.stack(frames[name]) for name in ("gaze_origin_mm", "target_mm", "gaze_direction"))
    errors = {
        "lost to other_face or second_face, share": frames["other_face"] | frames["second_face"],
        "depth of the eyes, mm": irises[:, 2],
        "gaze_origin_mm less that depth, mm": origin[:, 2] - irises[:, 2],
        "distance_mm less that depth, mm": frames["distance_mm"] - irises[:, 2],
        "gaze_direction from the depth map's, degrees": angle_between_deg(direction, target - irises),
        **{
            f"head {name} less the depth map's, degrees": turns_deg[:, i]
            for i, name in enumerate(("pitch", "yaw", "roll"))
        },
    }
    return [_row(f"Tablet: {name}", tuning, values) for name, values in errors.items()]


def _points_mm(finder: FaceFinder, photo: Path) -> np.ndarray:
    """The eyes' corners, the mouth's corners and the irises, each at the median depth of 5 x 5 pixels."""
    face = finder.find(read_photo(photo)).landmarks
    assert face
    names = ("right_eye_corners", "left_eye_corners", "mouth_corners", "right_iris_centre", "left_iris_centre")
    pixels = np.vstack([face[name] for name in names])[:, :2]
    (depth_mm,) = np.load(photo.parents[1] / "depth" / f"{photo.stem}.npz").values()
    windows = (depth_mm[y - 2 : y + 3, x - 2 : x + 3] for x, y in pixels.round().astype(int))
    return pixel_rays(pixels, TABLET_CAMERA) * [[np.median(window[window > 0])] for window in windows]


def _strangers(data: Path, shared: Path | None) -> list[dict]:
    """Each person's selfies of two days and several rooms as one session, with some of the other and the portraits."""
    people: dict[str, list[np.ndarray]] = {person: [] for person in SITTINGS}
    for person, sittings in SITTINGS.items():
        for start, end in sittings:
            paths = [path for path in sets.selfies(data) if start <= path.name < end]
            people[person] += map(read_photo, paths[:: len(paths) // SELFIES_A_SITTING][:SELFIES_A_SITTING])
    portraits = [read_photo(path) for path in sets.portraits(shared)]
    own, strangers = [], []
    for one, other in ("ab", "ba"):
        with tempfile.TemporaryDirectory() as folder:
            table = write_table(Path(folder), {one: people[one] + people[other][::6] + portraits})
            flagged = processed(table)["other_face"].tolist()
        own += flagged[: len(people[one])]
        strangers += flagged[len(people[one]) :]
    return [
        _row("Selfies: the participant flagged other_face, share", True, own),
        _row("Selfies: strangers flagged other_face, share", True, strangers),
    ]


def _number(path: Path) -> int:
    return int(path.stem)


def _row(measure: str, tuning: bool, values: object) -> dict:
    values = np.asarray(values, float)
    summary = {"ours": round(np.nanmean(values), 3), "deviation": round(np.nanstd(values), 2)}
    return {"measure": measure, "tuning": tuning, "frames": len(values), **summary}


def main() -> None:
    print_rows(rows(**vars(sets.parser(__doc__).parse_args())), as_json=False)


if __name__ == "__main__":
    main()
