"""What can be tuned in each extractor. A set is part of its stage's key, so changing a value redoes old results.

Sampling grids and the smoothing that belongs to a method stay beside it, and changing one needs a new stage version.
These modules load no vision library. Lengths are in iris radii unless their name or text says otherwise.
"""
