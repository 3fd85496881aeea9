"""Which frames show the session's first face. Clips are measured apart, so only the whole session can tell."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
from scipy.ndimage import median_filter

from gazehatch.curator.extractors.face_signature import as_vectors
from gazehatch.curator.extractors.face_tracks import FaceTracks
from gazehatch.curator.extractors.parameters.faces import FACE_MATCH, FaceMatchParameters


def match_faces(
    frames: pa.Table,
    read_signatures: Callable[[], Iterable[pa.Array]],
    parameters: FaceMatchParameters = FACE_MATCH,
) -> pa.RecordBatch:
    """`same_face` and `face_mismatch` for a session's `FACE_COLUMNS`, null where there is no face.

    Each signature is compared with its nearest neighbour in a gallery of the first face's views. `read_signatures`
    gives their column in batches, once for each pass, so that a long session is never held in memory.
    """
    tracks = FaceTracks(frames)
    if not tracks.found.any():
        return match_by_position(frames)

    def vectors() -> Iterator[np.ndarray]:
        for batch in read_signatures():
            if signatures := batch.drop_null().to_pylist():
                yield from as_vectors(signatures)

    gallery = _learn(_first_views(vectors(), parameters), vectors(), tracks, parameters)
    mismatch = np.full(len(tracks.found), np.nan)
    mismatch[tracks.found] = [_distance(gallery, vector) for vector in vectors()]
    for first, last in tracks.tracks:
        # One frame of a stranger that happens to match does not pass among its neighbours.
        own = mismatch[first : last + 1]
        mismatch[first : last + 1] = np.maximum(own, median_filter(own, parameters.steady_frames))
    return _as_columns(tracks, tracks.without_handovers(mismatch <= parameters.max_mismatch), mismatch)


def match_by_position(frames: pa.Table) -> pa.RecordBatch:
    """The same columns for frames that were measured without signatures."""
    tracks = FaceTracks(frames)
    return _as_columns(tracks, tracks.same_by_position(frames["picture_change"]), np.full(len(frames), np.nan))


def _as_columns(tracks: FaceTracks, same: np.ndarray, mismatch: np.ndarray) -> pa.RecordBatch:
    return pa.record_batch(
        {
            "same_face": pa.array(same, mask=~tracks.found),
            "face_mismatch": pa.array(mismatch, pa.float32(), from_pandas=True),
        }
    )


def _first_views(vectors: Iterator[np.ndarray], parameters: FaceMatchParameters) -> np.ndarray:
    first = steady = list(islice(vectors, 1))
    for vector in vectors:
        steady = [*steady, vector] if np.linalg.norm(vector - steady[-1]) <= parameters.max_mismatch else [vector]
        if len(steady) == parameters.steady_frames:
            return np.array(steady)
    return np.array(first)


def _learn(
    gallery: np.ndarray, vectors: Iterator[np.ndarray], tracks: FaceTracks, parameters: FaceMatchParameters
) -> np.ndarray:
    """Add the views that the face turns through. Not beside a second face, onto which the landmarks may slide."""
    least, most = parameters.learned_mismatch
    for vector, crowded in zip(vectors, tracks.crowded[tracks.found], strict=True):
        if not crowded and least < _distance(gallery, vector) <= most:
            gallery = np.vstack([gallery[::2] if len(gallery) == parameters.max_views else gallery, vector])
    return gallery


def _distance(gallery: np.ndarray, vector: np.ndarray) -> float:
    """Euclidean distance from a unit vector to the nearest view."""
    return float(np.sqrt(max(2 - 2 * (gallery @ vector).max(), 0)))
