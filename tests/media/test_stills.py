import io
from contextlib import suppress

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps

from gazehatch.curator.media import frame_times_ms, probe, read_frames
from gazehatch.curator.media.frame import Box
from gazehatch.curator.media.still import check_still, decode_still
from gazehatch.curator.media.stills import pack_stills, still_files
from gazehatch.schemas.errors import BadInput

QUARTERS = np.array([[(200, 40, 40), (40, 180, 60)], [(50, 60, 200), (220, 210, 200)]], np.uint8)
PICTURE = Image.fromarray(QUARTERS.repeat(32, axis=0).repeat(48, axis=1))
GREY = PICTURE.convert("L")

pillow_heif.register_heif_opener()


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def assert_shows(frame, image):
    expected = np.asarray(image.convert("RGB"))
    assert frame.is_still
    assert (frame.width, frame.height) == image.size
    for pixels in (frame.overview, frame.region(frame.bounds)):
        assert pixels.dtype == np.uint8
        assert np.abs(pixels[8::16, 8::16].astype(int) - expected[8::16, 8::16]).max() <= 6


def deep_grey(bits):
    return Image.fromarray(np.asarray(GREY).astype(np.uint16) << (bits - 8))


def transparent():
    image = PICTURE.copy()
    image.putalpha(0)
    return image


FORMS = {
    "JPEG": (saved(PICTURE, "JPEG"), PICTURE),
    "JPEG 4:2:2": (saved(PICTURE, "JPEG", subsampling=1), PICTURE),
    "JPEG 4:4:4": (saved(PICTURE, "JPEG", subsampling=0), PICTURE),
    "JPEG in RGB": (saved(PICTURE, "JPEG", keep_rgb=True), PICTURE),
    "JPEG in CMYK": (saved(PICTURE.convert("CMYK"), "JPEG"), PICTURE),
    "progressive JPEG": (saved(PICTURE, "JPEG", progressive=True), PICTURE),
    "grey JPEG": (saved(GREY, "JPEG"), GREY),
    "JPEG with a gain map": (saved(PICTURE, "MPO", save_all=True, append_images=[GREY.resize((8, 8))]), PICTURE),
    "motion photo": (saved(PICTURE, "JPEG") + b"\0\0\0\x18ftypmp42" + bytes(500), PICTURE),
    "damaged EXIF": (saved(PICTURE, "JPEG", exif=b"Exif\0\0nonsense"), PICTURE),
    "damaged profile": (saved(PICTURE, "JPEG", icc_profile=b"nonsense"), PICTURE),
    "PNG": (saved(PICTURE, "PNG"), PICTURE),
    "PNG with alpha at zero": (saved(transparent(), "PNG"), PICTURE),
    "PNG with a palette": (saved(PICTURE.quantize(4), "PNG", transparency=b"\xff\x80\xff\xff"), PICTURE),
    "grey PNG with alpha": (saved(GREY.convert("LA"), "PNG"), GREY),
    **{f"{bits}-bit PNG": (saved(deep_grey(bits), "PNG"), GREY) for bits in (10, 12, 16)},
    "16-bit TIFF": (saved(deep_grey(16), "TIFF"), GREY),
    "16-bit PGM": (saved(deep_grey(16), "PPM"), GREY),
    **{kind: (saved(PICTURE, kind, quality=95), PICTURE) for kind in ("BMP", "WEBP", "HEIF")},
}


@pytest.mark.parametrize("form", FORMS)
def test_a_still_reads_alike_in_every_form(form):
    content, expected = FORMS[form]
    check_still(content)
    assert_shows(decode_still(content), expected)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_rotation_is_applied_before_a_mirror_is_undone(kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(saved(PICTURE, "PNG", exif=exif))))
    content = (
        saved(PICTURE, kind, exif=exif.tobytes(), quality=95) if kind != "TIFF" else saved(PICTURE, kind, exif=exif)
    )
    assert_shows(decode_still(content), upright)
    assert_shows(decode_still(content, mirrored=True), ImageOps.mirror(upright))


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_colour_profile_is_applied(kind):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_green = srgb.replace(b"rXYZ", b"____").replace(b"gXYZ", b"rXYZ").replace(b"____", b"gXYZ")
    swapped = Image.fromarray(np.asarray(PICTURE)[..., [1, 0, 2]])
    assert_shows(decode_still(saved(swapped, kind, icc_profile=red_for_green)), PICTURE)


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 2), st.integers(-9, 40), st.integers(-9, 40))
def test_any_region_of_any_size_is_that_part_of_the_whole(width, height, subsampling, left, top):
    frame = decode_still(saved(GREY.convert("RGB").resize((width, height)), "JPEG", subsampling=subsampling))
    whole = np.pad(frame.region(frame.bounds), ((10, 50), (10, 50), (0, 0)))
    assert np.array_equal(frame.region(Box(left, top, left + 7, top + 5)), whole[top + 10 :, left + 10 :][:5, :7])


def packed(folder, *contents, **options):
    paths = [folder / f"{index}.jpg" for index in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    return io.BytesIO(pack_stills(paths, **options).read())


def test_a_clip_of_stills_keeps_their_bytes_order_and_sizes(tmp_path):
    images = [PICTURE, GREY.rotate(90, expand=True), PICTURE.resize((192, 128), Image.Resampling.NEAREST)]
    contents = [saved(image, kind) for image, kind in zip(images, ("JPEG", "PNG", "JPEG"), strict=True)]
    clip = packed(tmp_path, *contents)
    assert probe(clip) == 3
    assert list(still_files(clip)) == contents
    frames = list(read_frames(clip))
    assert [frame.time_ms for frame in frames] == frame_times_ms(clip)
    for frame, image in zip(frames, images, strict=True):
        assert_shows(frame, image)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not an image"),
        (saved(PICTURE, "JPEG")[:-40], "cut short"),
        (saved(PICTURE, "PNG")[:-40], "cut short"),
        (b"P5 9000 9000 255 ", "million pixels"),
        (b"P5 12000 12000 255 ", "million pixels"),
        (b"P5 90000 90000 255 ", "million pixels"),
    ],
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_bad_still_is_named_or_else_costs_only_its_own_frame(tmp_path, content, cause):
    good = FORMS["JPEG"][0]
    with pytest.raises(BadInput, match=rf"1\.jpg: .*{cause}"):
        packed(tmp_path, good, content, good)
    first, blank, last = read_frames(packed(tmp_path, good, content, good, check=False))
    assert not blank.overview.any()
    assert_shows(first, PICTURE)
    assert_shows(last, PICTURE)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.sampled_from(sorted(FORMS)), st.floats(0, 1, exclude_max=True), st.binary(min_size=1, max_size=8))
def test_damage_anywhere_is_decoded_or_refused(form, share, damage):
    content = FORMS[form][0]
    start = int(share**3 * len(content))
    with suppress(BadInput):
        frame = decode_still(content[:start] + damage + content[start + len(damage) :])
        assert frame.region(Box(0, 0, 4, 4)).shape == (4, 4, 3)


@pytest.mark.parametrize("change", [lambda clip: clip[:-1], lambda clip: clip + b"\0", lambda clip: clip[:10]])
def test_a_damaged_clip_is_refused(tmp_path, change):
    with pytest.raises(BadInput, match="cut short or damaged"):
        probe(io.BytesIO(change(packed(tmp_path, FORMS["JPEG"][0]).getvalue())))
