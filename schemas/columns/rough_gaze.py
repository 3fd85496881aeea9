"""Uncalibrated gaze, which checks compare with the target."""

import pyarrow as pa

from gazehatch.schemas.columns.column import Column, unreleased

ROUGH_GAZE = unreleased(
    Column("reflection_gaze_x_deg", pa.float32(), "degrees", "Uncalibrated gaze to the right, from the reflections"),
    Column("reflection_gaze_y_deg", pa.float32(), "degrees", "Uncalibrated gaze upward, from the reflections"),
    Column("corner_gaze_x_deg", pa.float32(), "degrees", "Uncalibrated gaze to the right, from eye corners and head"),
    Column("corner_gaze_y_deg", pa.float32(), "degrees", "Uncalibrated gaze upward, from eye corners and head"),
    Column("mesh_gaze_x_deg", pa.float32(), "degrees", "Uncalibrated gaze to the right, from mesh irises and head"),
    Column("mesh_gaze_y_deg", pa.float32(), "degrees", "Uncalibrated gaze upward, from mesh irises, lids and head"),
)
