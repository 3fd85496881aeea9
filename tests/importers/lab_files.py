"""Small files as a lab has them. Their pixels are noise, since labels do not depend on a face."""

import json
import zlib

import av
import numpy as np
from PIL import Image
from scipy.io import savemat

SCREEN = ("--screen-px", "1000x500")


def write_video(path, seconds=4, rate=10):
    path.parent.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(zlib.crc32(path.name.encode()))
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=rate, width=32, height=32)
        for pixels in random.integers(0, 255, (seconds * rate, 32, 32, 3), np.uint8):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())
    return path


def write_still(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(zlib.crc32(str(path).encode()))
    Image.fromarray(random.integers(0, 255, (24, 32, 3), np.uint8)).save(path)
    return path


def write_table(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n", "utf-8")
    return path


def write_gazecapture(folder, split, dots):
    """`dots` are (orientation, x, y) on an iPhone 6, with centimetres by the set's own screen2cam.m."""
    across, down, width, height = 18.61, 8.04, 58.49, 104.05
    rows = []
    for orientation, x, y in dots:
        x_mm, y_mm = (x * width / 375, y * height / 667) if orientation == 1 else (x * height / 667, y * width / 375)
        camera = {1: (x_mm - across, -down - y_mm), 3: (down + x_mm, width - across - y_mm)}[orientation]
        rows.append((x, y, camera[0] / 10, camera[1] / 10, *((375, 667) if orientation == 1 else (667, 375))))
    x, y, x_cm, y_cm, widths, heights = zip(*rows, strict=True)
    files = {
        "frames": [write_still(folder / "frames" / f"{index:05}.jpg").name for index in range(len(dots))],
        "info": {"TotalFrames": len(dots), "Dataset": split, "DeviceName": "iPhone 6"},
        "dotInfo": {"DotNum": list(range(len(dots))), "XPts": x, "YPts": y, "XCam": x_cm, "YCam": y_cm},
        "screen": {"W": widths, "H": heights, "Orientation": [dot[0] for dot in dots]},
    }
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return np.column_stack([x_cm, y_cm])


def write_mpiifacegaze(folder, targets, rotation=(0, np.pi, 0), translation_mm=(140, 10, 0)):
    """`targets` maps each image's path to its pixel on a screen of 1280 x 800 px and 288 x 180 mm."""
    for name in targets:
        write_still(folder / name)
    lines = (f"{name} {x} {y} {'1 ' * 24}left\n" for name, (x, y) in targets.items())
    (folder / f"{folder.name}.txt").write_text("".join(lines))
    (calibration := folder / "Calibration").mkdir()
    savemat(
        calibration / "screenSize.mat", {"width_pixel": 1280, "height_pixel": 800, "width_mm": 288, "height_mm": 180}
    )
    savemat(calibration / "Camera.mat", {"cameraMatrix": [[990, 0, 630], [0, 995, 355], [0, 0, 1]]})
    savemat(calibration / "monitorPose.mat", {"rvects": np.c_[list(rotation)], "tvecs": np.c_[list(translation_mm)]})
