"""Which frames show the session's first face. Clips are measured apart, so only the whole session can tell."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa
from scipy.ndimage import median_filter

from gazehatch.curator.extractors.face_groups import match_stills
from gazehatch.curator.extractors.face_signature import Gallery, as_vectors
from gazehatch.curator.extractors.face_tracks import FaceTracks
from gazehatch.curator.extractors.parameters.faces import FACE_MATCH, FaceMatchParameters


def match_faces(
    frames: pa.Table,
    read_signatures: Callable[[], Iterable[pa.Array]],
    parameters: FaceMatchParameters = FACE_MATCH,
    *,
    are_stills: bool = False,
) -> pa.RecordBatch:
    """`same_face` and `face_mismatch` for a session's `FACE_COLUMNS`, null where there is no face.

    Each signature is compared with its nearest neighbour in a gallery of the first face's views. `read_signatures`
    gives their column in batches, once for each pass, so that a long session is never held in memory.
    """
    tracks = FaceTracks(frames)
    if not tracks.found.any():
        return match_by_position(frames)

    def batches() -> Iterator[np.ndarray]:
        for batch in read_signatures():
            if signatures := batch.drop_null().to_pylist():
                yield as_vectors(signatures)

    same, mismatch = np.zeros(len(frames), bool), np.full(len(frames), np.nan)
    if are_stills:
        poses_deg = np.column_stack([frames["head_yaw_deg"], frames["head_pitch_deg"]])[tracks.found]
        same[tracks.found], mismatch[tracks.found] = match_stills(batches, poses_deg, parameters)
        return _as_columns(tracks, same, mismatch)

    is_calm = tracks.continues & (frames["picture_change"].to_numpy() <= parameters.calm_change)
    first_views = _first_views(chain.from_iterable(batches()), parameters)
    gallery, same[tracks.found] = _learn(first_views, chain.from_iterable(batches()), tracks, is_calm, parameters)
    mismatch[tracks.found] = np.concatenate([gallery.distances(batch).min(axis=1) for batch in batches()])
    for first, last in tracks.tracks:
        # Neighbours outvote a stranger's frame that happens to match and, away from a second face, a poor fit too.
        rows = slice(first, last + 1)
        usual = median_filter(mismatch[rows], parameters.steady_frames)
        mismatch[rows] = np.where(tracks.crowded[rows], np.maximum(mismatch[rows], usual), usual)
    return _as_columns(tracks, tracks.without_handovers(same | (mismatch <= parameters.max_mismatch)), mismatch)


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


def _first_views(vectors: Iterator[np.ndarray], parameters: FaceMatchParameters) -> Gallery:
    first = steady = list(islice(vectors, 1))
    for vector in vectors:
        holds = Gallery(steady[-1][None]).distances(vector[None]).item() <= parameters.max_mismatch
        steady = [*steady, vector] if holds else [vector]
        if len(steady) == parameters.steady_frames:
            return Gallery(np.array(steady))
    return Gallery(np.array(first))


def _learn(
    gallery: Gallery,
    vectors: Iterator[np.ndarray],
    tracks: FaceTracks,
    is_calm: np.ndarray,
    parameters: FaceMatchParameters,
) -> tuple[Gallery, list[bool]]:
    """The gallery with the views that the face turns through, and which frames follow calmly on a sure one.

    Nothing is learned beside a second face, onto which the landmarks may slide. Elsewhere, if the picture barely
    changed since a sure view, nobody can have taken over, however the landmarks jumped.
    """
    (least, most), is_sure, follows = parameters.learned_mismatch, False, []
    for vector, crowded, calm in zip(vectors, tracks.crowded[tracks.found], is_calm[tracks.found], strict=True):
        mismatch = gallery.distances(vector[None]).min()
        follows.append(is_sure and calm and not crowded)
        is_sure = follows[-1] or (mismatch <= most and not crowded)
        if is_sure and mismatch > least:
            gallery = gallery.with_view(vector, parameters.max_views)
    return gallery, follows
