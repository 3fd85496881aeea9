"""How a network is trained and evaluated. The command line imports this, so it imports nothing heavy."""

from dataclasses import dataclass
from enum import StrEnum


class Evaluation(StrEnum):
    SPLITS = "splits"
    K_FOLD = "k-fold"
    LEAVE_ONE_OUT = "leave-one-out"


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    batch_size: int
    epochs: int
    patience: int | None = None
    """Stop after this many epochs without a better validation loss."""
    seed: int = 0


HIFIGAZE = Schedule(learning_rate=3e-5, batch_size=64, epochs=20)
FULL_FACE = Schedule(learning_rate=1e-4, batch_size=50, epochs=25)
LOOK_AHEAD = Schedule(learning_rate=1e-4, batch_size=32, epochs=50, patience=5)
PUPIL = Schedule(learning_rate=1e-3, batch_size=8, epochs=20, patience=5)

HIFIGAZE_INPUTS = "crops+vector"
HIFIGAZE_BACKBONE = "mobilenetv4_conv_small.e1200_r224_in1k"
HIFIGAZE_CROP_WIDTH = 500
FULL_FACE_BACKBONE = "resnet18.a1_in1k"
FULL_FACE_SIZE = 224
LOOK_AHEAD_BACKBONE = "mobilenetv2_100.ra_in1k"
LOOK_AHEAD_SIZE = 224
PUPIL_WIDTH = 192

SHUFFLED_NOTE = "A control: the training labels were shuffled, so no method should beat the centre guess."
