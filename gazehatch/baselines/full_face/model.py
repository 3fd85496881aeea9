"""One backbone and a linear layer, trained on the absolute error of pitch and yaw (Zhang et al., ECCV 2020)."""

import numpy as np
import torch
from torch import nn

from gazehatch.baselines.learning.augmentation import jittered
from gazehatch.baselines.learning.examples import Batch
from gazehatch.baselines.learning.network import Backbone, Network, blank_images, unit_range

FACE = "face_normalized"


class FullFace(Network):
    kind = "full-face"
    mean_rad: torch.Tensor
    spread_rad: torch.Tensor

    def __init__(self, backbone: str, size: int, pretrained: bool = False) -> None:
        super().__init__(backbone=backbone, size=size)
        self.backbone = Backbone(backbone, pretrained)
        self.head = nn.Linear(self.backbone.width, 2)
        self.register_buffer("mean_rad", torch.zeros(2))
        self.register_buffer("spread_rad", torch.ones(2))

    def scaled_to(self, gaze_rad: np.ndarray) -> "FullFace":
        """On a phone, gaze spans a tenth of a radian, which an unscaled head overshoots for many steps."""
        self.mean_rad[:] = torch.from_numpy(gaze_rad.mean(axis=0))
        self.spread_rad[:] = torch.from_numpy(gaze_rad.std(axis=0))
        return self

    def forward(self, batch: Batch) -> Batch:
        faces = unit_range(batch[FACE])
        features = self.backbone(jittered(faces) if self.training else faces)
        return {"normalized_gaze": self.mean_rad + self.spread_rad * self.head(features)}

    def loss(self, batch: Batch) -> torch.Tensor:
        return nn.functional.l1_loss(self(batch)["normalized_gaze"], batch["normalized_gaze"])

    def blank_inputs(self, count: int) -> Batch:
        return blank_images(count, {FACE: (self.arguments["size"],) * 2})
