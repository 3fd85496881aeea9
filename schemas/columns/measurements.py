"""The stored measurements that flags and the latency estimate are worked out from."""

import pyarrow as pa

from gazehatch.schemas.columns.column import Column, each_eye, unreleased

MESH_OFFSETS = unreleased(
    *each_eye("mesh_iris_x", pa.float32(), "eye spans", "The face mesh's {side} iris, image-right of its corners"),
    *each_eye("mesh_iris_y", pa.float32(), "eye spans", "The face mesh's {side} iris, below its corners"),
    *each_eye("mesh_upper_lid_y", pa.float32(), "eye spans", "The face mesh's {side} upper lid, below its corners"),
    *each_eye("mesh_lower_lid_y", pa.float32(), "eye spans", "The face mesh's {side} lower lid, below its corners"),
)
"""From the middle of an eye's corners, in axes that tilt with the head. A span is from outer corner to outer corner."""

IMAGE_MEASUREMENTS = unreleased(
    Column("face_brightness", pa.float32(), "0..1", "Mean grey level of the forehead, nose and cheeks"),
    Column("background_brightness", pa.float32(), "0..1", "Mean grey level beside the head"),
    Column("cornea_brightness", pa.float32(), "0..1", "Mean grey level around the pupils, where the screen shows"),
    Column("eye_white_level", pa.float32(), "0..1", "Grey level of the brightest part of the eyes, such as the whites"),
    Column("eye_black_level", pa.float32(), "0..1", "Grey level of the darkest part of the eyes, such as the pupils"),
    Column("eye_blur", pa.float32(), "iris widths", "How far edges in the eyes are spread, beyond 5 px"),
    Column("picture_change", pa.float32(), "grey levels", "Mean change from the frame before; 0 for a repeated one"),
    *each_eye("shut", pa.bool_(), "", "The {side} eye's lids meet, so that it has no iris"),
    *each_eye("glare_share", pa.float32(), "0..1", "Share of the {side} iris under light that glasses mirror"),
    *each_eye("iris_hidden", pa.bool_(), "", "Such glare hides the {side} iris, so that it and its openness are null"),
    *MESH_OFFSETS,
)
"""Taken from the pixels, per clip."""

FACE_MATCH = unreleased(
    Column("same_face", pa.bool_(), "", "The measured face is the session's first; null if there is none"),
    Column("face_mismatch", pa.float32(), "0..2", "How unlike the session's first face it looks. Over 0.49 is another"),
)
