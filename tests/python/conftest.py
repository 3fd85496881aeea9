import numpy as np
import pytest

import gazehatch


@pytest.fixture
def everything(simulated_study):
    return gazehatch.frames(simulated_study).to_pandas()


@pytest.fixture
def scored(simulated_study, everything):
    """Every frame, with the added column `model_error`, which every seventh lacks."""
    errors = np.random.default_rng(0).integers(0, 40, len(everything)) / 4
    table = everything[["frame_id"]].assign(error=errors)[np.arange(len(errors)) % 7 > 0]
    gazehatch.add_columns(simulated_study, "model", table.sample(frac=1, random_state=0), description="Off by, in *cm*")
    return everything.assign(model_error=table["error"])
