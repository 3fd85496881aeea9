"""Every column of a frame, declared once with its type, unit and meaning."""

from gazehatch.schemas.columns.features import CLIP_FEATURES
from gazehatch.schemas.columns.gaze_3d import GAZE_LABELS, HEAD_POSE
from gazehatch.schemas.columns.identity import IDENTITY
from gazehatch.schemas.columns.images import EYE_CROPS, SCREEN_IMAGES
from gazehatch.schemas.columns.labels import LABEL_DETAILS, LABELS
from gazehatch.schemas.columns.measurements import FACE_MATCH, IMAGE_MEASUREMENTS
from gazehatch.schemas.columns.reflections import REFLECTIONS
from gazehatch.schemas.columns.rough_gaze import ROUGH_GAZE

_FOR_CHECKS = (*IMAGE_MEASUREMENTS, *FACE_MATCH, *LABEL_DETAILS, *ROUGH_GAZE)

STORED_COLUMNS = (*IDENTITY, *LABELS, *CLIP_FEATURES, *REFLECTIONS, *HEAD_POSE, *GAZE_LABELS, *_FOR_CHECKS)
"""The built-in columns of a session's frame table, in order."""

IMAGE_COLUMNS = (*EYE_CROPS, *SCREEN_IMAGES)
"""What a release adds to those."""
