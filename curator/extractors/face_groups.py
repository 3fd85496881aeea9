"""Which of a session's stills show its participant. Stills have no order, and may span days, rooms and poses."""

from collections.abc import Callable, Iterator
from itertools import chain, islice

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from gazehatch.curator.extractors.face_signature import Gallery
from gazehatch.curator.extractors.parameters.faces import FaceMatchParameters

SAMPLE_SIZE = 1000
"""All pairs of this many stills are compared, so that the cost grows only in step with the session."""


def match_stills(
    read_vectors: Callable[[], Iterator[np.ndarray]], poses_deg: np.ndarray, parameters: FaceMatchParameters
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each signature is the participant's, and its distance from the nearest of their other stills.

    The participant is the person with the most stills. `poses_deg` has the head's yaw and pitch in each.
    """
    step = -(-len(poses_deg) // SAMPLE_SIZE)
    sample = Gallery(np.array(list(islice(chain.from_iterable(read_vectors()), 0, None, step))))

    def distances_to_sample(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
        turns_deg = cdist(poses_deg[rows], poses_deg[::step]).clip(max=parameters.max_allowed_turn_deg)
        distances = sample.distances(vectors) / (1 + parameters.allowance_per_deg * turns_deg)
        return np.where(rows[:, None] == step * np.arange(len(sample.views)), np.inf, distances)

    distances = distances_to_sample(sample.views, step * np.arange(len(sample.views)))
    limit = np.clip(parameters.variety_factor * np.median(distances.min(axis=1)), *parameters.still_limits)
    people = _group(distances, parameters.learned_mismatch[1], limit)
    is_own = people == np.bincount(people).argmax()

    own, other, start = [], [], 0
    for vectors in read_vectors():
        distances, start = distances_to_sample(vectors, start + np.arange(len(vectors))), start + len(vectors)
        own.append(distances[:, is_own].min(axis=1))
        other.append(distances[:, ~is_own].min(axis=1, initial=np.inf))
    mismatch = np.concatenate(own)
    same = mismatch <= np.minimum(limit, np.concatenate(other))
    same[::step] = is_own
    return same, np.where(np.isinf(mismatch), 0, mismatch)


def _group(distances: np.ndarray, sure: float, limit: float) -> np.ndarray:
    """A label for each person. Single linkage gives sittings, and each joins the one that most of it is near.

    A sitting joins only one other, so that a single ambiguous still cannot bridge two people.
    """
    count, groups = connected_components(distances <= sure, directed=False)
    while True:
        for group in np.argsort(np.bincount(groups), kind="stable"):
            if (members := groups == group).any():
                outward = np.where(members, np.inf, distances[members])
                typical = outward[np.argsort(outward.min(axis=1))[(len(outward) - 1) // 2]]
                if typical.min() <= limit and members.sum() <= np.sum(groups == groups[typical.argmin()]):
                    groups[members] = groups[typical.argmin()]
        before, count = count, len(np.unique(groups))
        if count == before:
            return groups
