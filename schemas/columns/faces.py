"""What the `faces` configuration adds to a frame. Pixels are those of the upright, unmirrored camera frame."""

import pyarrow as pa

from gazehatch.schemas.columns.column import IMAGE, Column, each_eye

GRID_SIDE = 25
LANDMARK_COUNT = 478
MATRIX, ANGLES = pa.list_(pa.float32(), 9), pa.list_(pa.float32(), 2)

FACE = Column(
    "face", IMAGE, "224 x 224 RGB JPEG", "What `face_box` holds, as iTracker takes it. Black beyond the frame"
)
FACE_IMAGES = (
    FACE,
    Column(
        "face_normalized",
        IMAGE,
        "224 x 224 RGB JPEG",
        "The face from a camera of 960 px that looks at `head_translation_mm` from 600 mm, as in ETH-XGaze",
    ),
    *each_eye(
        "eye_normalized",
        IMAGE,
        "60 x 36 grey PNG",
        "The {side} eye from such a camera that looks at `{side}_eye_centre_mm`, as in MPIIGaze but not equalised",
    ),
)
FACE_GEOMETRY = (
    Column("face_box", pa.list_(pa.int32(), 4), "px", "x, y, width and height of the square around the landmarks"),
    Column(
        "face_grid",
        pa.list_(pa.uint8(), GRID_SIDE**2),
        "0 or 1",
        "iTracker's 25 x 25 mask of `face_box` in the frame, by rows",
    ),
    Column("landmarks", pa.list_(pa.float32(), 2 * LANDMARK_COUNT), "px", "x and y of each of MediaPipe's 478 points"),
    Column("camera_matrix", MATRIX, "px", "The frame's intrinsics, by rows. `sessions` says where they came from"),
    Column("normalization_rotation", MATRIX, "", "From the camera's axes to those of `face_normalized`, by rows"),
    Column("normalized_head_pose", ANGLES, "radians", "Pitch and yaw of the head in `face_normalized`"),
    *each_eye(
        "eye_centre_mm", pa.list_(pa.float32(), 3), "mm", "Between the {side} eye's corners, in the camera's axes"
    ),
    *each_eye("normalized_head_pose", ANGLES, "radians", "Pitch and yaw of the head in `{side}_eye_normalized`"),
)
NORMALIZED_GAZE = (
    Column(
        "normalized_gaze",
        ANGLES,
        "radians",
        "Pitch and yaw from the face centre to the target in `face_normalized`; null where `target_mm` is",
    ),
    *each_eye(
        "normalized_gaze", ANGLES, "radians", "Likewise from the {side} eye's centre, in `{side}_eye_normalized`"
    ),
)
