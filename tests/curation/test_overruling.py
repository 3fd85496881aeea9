"""What the log says of a decision agrees with what happens to the frames."""

from datetime import datetime

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gazehatch.curator.curation.bitmaps import to_bitmap, to_bitmaps, to_mask
from gazehatch.curator.curation.decisions import changes_in_order
from gazehatch.curator.curation.overruling import remainder
from gazehatch.curator.curation.precedence import accepted_and_rejected
from gazehatch.schemas.frame_set import FrameSet, bit_ranges
from gazehatch.schemas.sources import ClipSource, ProcessedSession
from gazehatch.schemas.tables.decisions import Decision

ORDINALS, FRAMES = (0, 5), 4
SESSION = ProcessedSession.model_construct(
    clips=[ClipSource.model_construct(ordinal=ordinal, frame_count=FRAMES) for ordinal in ORDINALS]
)
clip, in_session = st.sampled_from(ORDINALS), {"session_id": st.just("s")}
# A bitmap may reach past a clip, which a later attempt at it can shorten.
sets = st.dictionaries(clip, st.integers(1, 2 ** (FRAMES + 2)), min_size=1).map(FrameSet.from_bitmaps)
ranges = {"clip_ordinal": clip, "first_frame": st.integers(0, 1), "last_frame": st.integers(1, 3)}
subjects = st.one_of(
    st.just({}),
    *(st.fixed_dictionaries(in_session | part) for part in ({}, {"clip_ordinal": clip}, ranges, {"frames": sets})),
)


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(["accept", "reject"]), subjects), max_size=6))
def test_the_rejected_frames_are_what_remains_of_the_rejections(choices):
    made = [Decision(id=number, verdict=verdict, **subject) for number, (verdict, subject) in enumerate(choices)]
    left = [remainder(each, made, "s") for each in made if each.verdict == "reject"]
    expected = [
        any(extent.of(ordinal) >> frame & 1 for extent in left) for ordinal in ORDINALS for frame in range(FRAMES)
    ]
    assert accepted_and_rejected(SESSION, made)[1].tolist() == expected


@given(st.sets(st.integers(0, 70)))
def test_a_bitmap_holds_its_frames(frames):
    bitmap, indices = to_bitmap([frame in frames for frame in range(71)]), np.array([*frames], int)
    assert to_bitmaps(np.ones_like(indices), indices, np.array([8, 71, 0])) == [0, bitmap, 0]
    assert set(to_mask(bitmap, 71).nonzero()[0]) == frames
    assert {frame for first, last in bit_ranges(bitmap) for frame in range(first, last + 1)} == frames


def test_changes_keep_their_order_whatever_the_clocks_say():
    early, late = datetime(2026, 1, 1), datetime(2026, 6, 1)
    first = Decision(id=1, decided_at=late, undone_at=early, undone_after=2)
    second, third = Decision(id=2, decided_at=late), Decision(id=3, decided_at=early)
    assert changes_in_order([third, second, first]) == [(first, False), (second, False), (first, True), (third, False)]
