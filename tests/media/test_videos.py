import io
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from gazehatch.curator.media import frame_times_ms, probe, read_frames, video
from gazehatch.curator.media.frame import Box
from gazehatch.schemas.errors import BadInput

QUARTERS = np.array([[(200, 40, 40), (40, 180, 60)], [(50, 60, 200), (220, 210, 200)]], np.uint8)
PICTURE = QUARTERS.repeat(32, axis=0).repeat(48, axis=1)


def encode(images, container="mp4", codec="libx264", pixels="yuv420p", times_ms=None, prepare=None, **options):
    file = io.BytesIO()
    with av.open(file, "w", container, options=options) as output:
        stream = output.add_stream(codec, 25, {"x265-params": "log-level=none:bframes=0"} if codec == "libx265" else {})
        stream.height, stream.width, stream.pix_fmt = *images[0].shape[:2], pixels
        if times_ms:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            context = stream.codec_context
            if context.colorspace == 1:
                frame = frame.reformat(format=pixels, dst_colorspace="ITU709", dst_color_range=context.color_range)
            frame.pts = times_ms[index] if times_ms else index
            output.mux(stream.encode(frame))
        output.mux(stream.encode())
    return file


def noise(count):
    return np.random.default_rng(0).integers(256, size=(count, 64, 96, 3), dtype=np.uint8)


def assert_shows(frame, image):
    assert (frame.height, frame.width) == image.shape[:2]
    for pixels in (frame.overview, frame.region(frame.bounds)):
        assert np.abs(pixels[8::16, 8::16].astype(int) - image[8::16, 8::16]).max() <= 6


@pytest.mark.parametrize(
    ("container", "codec", "pixels"),
    [
        ("mp4", "libx264", "yuv420p"),
        ("mp4", "libx264", "yuv444p"),
        ("mp4", "libx265", "yuv420p10le"),
        ("mov", "prores", "yuv422p10le"),
        ("mov", "png", "rgb24"),
        ("webm", "libvpx", "yuv420p"),
        ("webm", "libvpx-vp9", "yuv420p"),
        ("matroska", "ffv1", "bgr0"),
        ("avi", "mjpeg", "yuvj420p"),
        ("avi", "mjpeg", "yuvj422p"),
        ("avi", "mpeg4", "yuv420p"),
        ("mpegts", "libx264", "yuv420p"),
        ("h264", "libx264", "yuv420p"),
        ("yuv4mpegpipe", "rawvideo", "yuv420p"),
    ],
)
def test_every_format_gives_the_same_frames(container, codec, pixels):
    file = encode([PICTURE] * 12, container, codec, pixels)
    frames = list(read_frames(file))
    assert probe(file) == len(frames) == 12
    assert [frame.time_ms for frame in frames] == pytest.approx(np.arange(12) * 40)
    assert_shows(frames[-1], PICTURE)


@pytest.mark.parametrize("colour_range", [1, 2])
def test_colours_follow_the_videos_own_matrix_and_range(colour_range):
    def tag(stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = 1, colour_range

    assert_shows(next(read_frames(encode([PICTURE], prepare=tag))), PICTURE)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize("mirrored", [False, True])
def test_frames_come_upright_and_unmirrored(turns, flipped, mirrored):
    stored = np.rot90(PICTURE[:, ::-1] if flipped != mirrored else PICTURE, -turns)
    file = encode([stored] * 2, prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=flipped))
    for frame in read_frames(file, mirrored):
        assert_shows(frame, PICTURE)


def test_a_variable_frame_rate_keeps_its_timestamps():
    times_ms = [0, 33, 100, 117, 400, 450]
    file = encode([PICTURE] * 6, times_ms=times_ms)
    assert probe(file) == 6
    assert [frame.time_ms for frame in read_frames(file)] == pytest.approx(times_ms)


def test_pixels_that_are_not_square_are_made_so():
    def tag(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    assert_shows(next(read_frames(encode([PICTURE[:, ::2]], prepare=tag))), PICTURE)


@pytest.fixture(scope="module")
def odd_sized_frame():
    ramp = np.add.outer(np.arange(61), 2 * np.arange(83)).astype(np.uint8)
    return next(read_frames(encode([np.dstack([ramp] * 3)], "matroska", "ffv1"), mirrored=True))


@given(st.integers(-30, 90), st.integers(-30, 70), st.integers(1, 60), st.integers(1, 60))
def test_a_region_is_that_part_of_the_frame_and_black_beyond_it(odd_sized_frame, left, top, width, height):
    frame, box = odd_sized_frame, Box(left, top, left + width, top + height)
    padded = np.pad(frame.region(frame.bounds), ((100, 100), (100, 100), (0, 0)))
    assert np.array_equal(frame.region(box), padded[100 + top :, 100 + left :][:height, :width])
    assert frame.covers(box) == (left >= 0 and top >= 0 and box.right <= 83 and box.bottom <= 61)


@pytest.mark.parametrize("kept", [0.1, 0.5, 0.8])
@pytest.mark.parametrize(
    ("container", "codec", "options"),
    [
        ("mp4", "libx264", {}),
        ("mp4", "libx264", {"movflags": "frag_keyframe+empty_moov"}),
        ("matroska", "libx264", {}),
        ("avi", "mpeg4", {}),
    ],
)
def test_a_video_that_is_cut_short_is_refused(container, codec, options, kept):
    whole = encode(noise(50), container, codec, **options).getvalue()
    with pytest.raises(BadInput, match="cut short"):
        probe(io.BytesIO(whole[: int(kept * len(whole))]))


def test_damage_in_the_middle_is_refused_on_reading():
    content = bytearray(encode(noise(20)).getvalue())
    content[len(content) // 2 : len(content) // 2 + 4000] = bytes(4000)
    with pytest.raises(BadInput, match="damaged"):
        list(read_frames(io.BytesIO(content)))


def saved(image, kind):
    file = io.BytesIO()
    Image.fromarray(image).save(file, kind)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty.mp4", b""),
        ("notes.mp4", b"These are notes.\n" * 100),
        ("notes.txt", b"These are notes.\n" * 100),
        ("photo.jpg", saved(PICTURE, "JPEG")),
        ("photo.png", saved(PICTURE, "PNG")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with (tmp_path / name).open("rb") as file, pytest.raises(BadInput, match="video"):
        probe(file)


def test_a_playlist_does_not_open_the_file_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.mp4").write_bytes(encode([PICTURE] * 3).getvalue())
    with pytest.raises(BadInput):
        probe(io.BytesIO(b"ffconcat version 1.0\nfile private.mp4\n"))


@pytest.mark.parametrize("size", [b"W16000 H16000", b"W8200 H16"])
def test_huge_frames_are_refused_from_the_header(size):
    with pytest.raises(BadInput, match="8K"):
        probe(io.BytesIO(b"YUV4MPEG2 " + size + b" F25:1 C420\nFRAME\n" + bytes(1000)))


def test_too_many_frames_are_refused(monkeypatch):
    monkeypatch.setattr(video, "MAX_FRAMES", 5)
    with pytest.raises(BadInput, match="over 5 frames"):
        probe(encode([PICTURE] * 6))


@pytest.mark.parametrize(
    ("container", "codec"), [("mp4", "libx264"), ("webm", "libvpx"), ("avi", "mpeg4"), ("h264", "libx264")]
)
def test_frame_times_are_those_of_the_decoded_frames(container, codec):
    file = encode(noise(9), container, codec, times_ms=[40, 73, 107, 200, 233, 300, 340, 380, 500])
    assert frame_times_ms(file) == pytest.approx([frame.time_ms for frame in read_frames(file)])
    assert frame_times_ms(file)[0] == 0
