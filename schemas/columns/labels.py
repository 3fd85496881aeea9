"""What was on the screen when a frame's light left it."""

import pyarrow as pa

from gazehatch.schemas.columns.column import Column, unreleased

LABELS = (
    Column("task", pa.string(), "", "`pursuit`, `fixation`, `word` or `look_ahead`"),
    Column("cue", pa.string(), "", "The marker's name, the word to type, or `camera` or `away`"),
    Column("latency_ms", pa.float32(), "ms", "The session's camera latency; labels are taken at `time_ms` minus this"),
    Column("latency_uncertainty_ms", pa.float32(), "ms", "95% margin of the latency's error; null if not measured"),
    Column(
        "latency_source",
        pa.string(),
        "",
        "`measured`, `stated` by the recording, `default`, or `none` where the log gives each frame its own target",
    ),
    Column("target_x_px", pa.float32(), "CSS px", "Target, from the drawing area's left edge"),
    Column("target_y_px", pa.float32(), "CSS px", "Target, down from the drawing area's top edge"),
    Column("target_x_cm", pa.float32(), "cm", "Target, from the camera to the participant's right"),
    Column("target_y_cm", pa.float32(), "cm", "Target, up from the camera"),
    Column("screen_a", pa.string(), "", "The screen that fades out. In a release it is a content hash"),
    Column("screen_b", pa.string(), "", "The screen that fades in"),
    Column("blend", pa.float32(), "0..1", "0 shows only `screen_a`, and 1 only `screen_b`"),
    Column("screen_luminance", pa.float32(), "0..1", "Brightness of the blend on screen"),
)

LABEL_DETAILS = unreleased(
    Column("clip_time_ms", pa.float32(), "ms", "From the clip's first refresh to the moment that the frame shows"),
    Column("refresh_gap_ms", pa.float32(), "ms", "Time between the logged refreshes before and after that moment"),
    Column("target_age_ms", pa.float32(), "ms", "From the target's last jump to that moment; null if it made none"),
    Column("target_x_deg", pa.float32(), "degrees", "Target, seen from the eyes, right of the drawing area's centre"),
    Column("target_y_deg", pa.float32(), "degrees", "Target, seen from the eyes, above the drawing area's centre"),
)
