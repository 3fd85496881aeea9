"""sRGB colours, encoded by the formulas of ITU-R BT.2100 and BT.2087, must come back."""

import io

import av
import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazehatch.curator.media import probe, read_frames
from gazehatch.curator.media.colour import BT2020, HLG, PQ, to_srgb
from gazehatch.curator.media.frame import Box
from gazehatch.curator.media.still import decode_still
from gazehatch.schemas.errors import BadInput

BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
# ColorChecker's dark skin, blue sky, foliage, red and two greys; and the darkness of a pupil.
COLOURS = np.array(
    [(115, 82, 68), (98, 122, 157), (87, 108, 67), (175, 54, 60), (160, 160, 160), (52, 52, 52), (9, 9, 9)]
)


def light_of(srgb):
    signal = np.divide(srgb, 255)
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def signal_of(light, transfer):
    wide = light @ BT709_TO_BT2020.T
    if transfer == HLG:
        scene = 0.265 * wide
        logarithmic = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
        return np.where(scene <= 1 / 12, np.sqrt(3 * scene), logarithmic)
    power = (wide * 203 / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def ycbcr_of(light, transfer):
    signal = signal_of(light, transfer)
    luma = signal @ (0.2627, 0.6780, 0.0593)
    blue, red = (signal[..., 2] - luma) / 1.8814, (signal[..., 0] - luma) / 1.4746
    return np.stack([64 + 876 * luma, 512 + 896 * blue, 512 + 896 * red], axis=-1).round().astype(np.uint16)


def stripes(colours):
    return np.tile(colours.repeat(16, axis=0), (32, 1, 1))


def video(transfer, pixels="yuv420p10le", tag="hvc1", stated=None):
    file = io.BytesIO()
    ycbcr = stripes(ycbcr_of(light_of(COLOURS), transfer))
    with av.open(file, "w", "mp4") as output:
        # With B-frames on, x265 gives a lone frame an arbitrary decoding time, which MP4 may refuse.
        stream = output.add_stream("libx265", 25, {"x265-params": "log-level=none:lossless=1:bframes=0"})
        stream.height, stream.width, stream.pix_fmt, stream.codec_tag = *ycbcr.shape[:2], pixels, tag
        context = stream.codec_context
        context.colorspace, context.color_primaries, context.color_trc = BT2020, BT2020, stated or transfer
        frame = av.VideoFrame(stream.width, stream.height, "yuv444p10le")
        for index, plane in enumerate(frame.planes):
            np.frombuffer(plane, "<u2").reshape(plane.height, -1)[:, : plane.width] = ycbcr[..., index]
        output.mux([*stream.encode(frame), *stream.encode()])
    return file


def assert_has_the_colours(frame, tolerance):
    for pixels in (frame.overview, frame.region(frame.bounds)):
        assert np.abs(pixels[16, 8::16] - COLOURS).max() <= tolerance
    assert np.abs(frame.region(Box(8, 8, 9, 9))[0, 0] - COLOURS[0]).max() <= tolerance


@pytest.mark.parametrize("transfer", [HLG, PQ])
@pytest.mark.parametrize(("pixels", "tolerance"), [("yuv420p10le", 2), ("yuv422p10le", 2), ("yuv420p", 6)])
def test_hdr_video_keeps_its_colours(transfer, pixels, tolerance):
    assert_has_the_colours(next(read_frames(video(transfer, pixels))), tolerance)


def test_an_hlg_photograph_keeps_its_colours():
    signal = (255 * stripes(signal_of(light_of(COLOURS), HLG))).round().astype(np.uint8)
    heif, file = pillow_heif.from_bytes("RGB", signal.shape[1::-1], signal.tobytes()), io.BytesIO()
    heif.save(file, quality=-1, color_primaries=BT2020, transfer_characteristics=HLG, matrix_coefficients=BT2020)
    assert_has_the_colours(decode_still(file.getvalue()), 4)


def test_dolby_vision_is_read_by_its_base_layer_and_refused_without_one():
    assert probe(video(HLG, tag="dvh1")) == 1
    with pytest.raises(BadInput, match="Dolby Vision profile 5"):
        probe(video(PQ, tag="dvh1", stated=2))


@given(st.sampled_from([HLG, PQ]), st.tuples(*[st.floats(0.3, 1)] * 3))
def test_highlights_keep_their_order_and_their_hue(transfer, colour):
    light = np.outer([0.5, 1, 2, 3.5], colour)[None] / max(colour)
    shown = light_of(to_srgb(BT2020, False, transfer, BT2020, 10)(ycbcr_of(light, transfer))[0])
    assert (np.diff(shown.max(axis=1)) > 0).all()
    assert np.abs(shown / shown.max(axis=1, keepdims=True) - np.divide(colour, max(colour))).max() < 0.04
