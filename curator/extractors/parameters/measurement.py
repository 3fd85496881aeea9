"""What can be tuned in measuring a clip's pixels."""

from gazehatch.curator.extractors.parameters.faces import FaceParameters, SignatureParameters
from gazehatch.curator.geometry import camera
from gazehatch.curator.geometry.eye import EYE
from gazehatch.schemas.contract import Contract


class IrisParameters(Contract):
    iris_widths_per_span: float = EYE.iris_widths_per_span
    edge_band: float = 0.14
    """How far an edge is looked for on either side of the ellipse."""
    mesh_centre_sigma: float = 0.12
    """The standard error of the mesh's iris along each axis."""
    glared_mesh_sigma: float = 0.5
    """What glare over the whole iris adds to that. The mesh takes a mirrored screen's edge for the iris's."""
    radius_sigma: float = 0.08
    flattening_mean: float = 0.015
    shape_sigma: tuple[float, float] = (0.02, 0.015)
    """What the fit expects of the ellipse's radius, and of its flattening and slant, before it has seen an edge."""
    rays_per_error: float = 4
    """Neighbouring rays share their errors, so this many count as one measurement."""
    outlier_sigmas: float = 2.5
    """An edge this far from the ellipse has a quarter of the weight."""
    half_confidence_error: float = 0.04
    """The centre's standard error at which `iris_confidence` is 0.5."""
    mesh_openness_error: float = 0.1
    """The mean error of the mesh's lid gap, as a share of the iris's height."""
    max_blink_probability: float = 0.04
    """Both eyes are shut above this geometric mean. The network is far surer of real open eyes than of shut ones."""
    max_dip_probability: float = 0.01
    max_dip_share: float = 0.7
    """In a video, both are shut above this lower mean, but only below this share of the person's recent openness."""
    max_mesh_dip_share: float = 0.9
    """The mesh must agree: its lid gap falls below this share of its recent one, even in a tiny, dark eye."""
    max_shut_mesh_openness: tuple[float, float] = (0.45, 0.55)
    """Below the first, the mesh agrees anyway. The second is its limit where there are no recent frames."""
    min_recent_frames: int = 5
    max_recent_frames: int = 150
    """The medians over so many frames stand for the person's usual lids."""
    max_wink_probability: float = 0.5
    """One eye alone is shut above this. An eye that is merely in deep shadow stays below it."""
    max_hidden_share: float = 0.5
    """Glare that blots out more of an iris than this hides it."""
    confusing_hidden_share: float = 0.1
    max_confused_error: float = 0.3
    """So does glare that blots out this much, if its own pattern leaves the centre less sure than this."""


class QualityParameters(Contract):
    sharp_edge_px: float = 5
    """Lens and codec make edges up to this wide, so that a small image is not a blurred one."""
    cornea_sigma: float = 0.2
    """The Gaussian window of `cornea_brightness`. It holds the screen's reflection, and little of lids or lamps."""
    level_quantiles: tuple[float, float] = (0.02, 0.95)
    """The black and white levels of the eye's opening: the pupil, and the sclera short of any glint."""


class MeasurementParameters(Contract):
    """Everything that is measured on a clip's pixels."""

    face: FaceParameters = FaceParameters()
    iris: IrisParameters = IrisParameters()
    quality: QualityParameters = QualityParameters()
    signature: SignatureParameters = SignatureParameters()
    iris_radius_mm: float = EYE.iris_radius_mm
    assumed_focal_share: float = camera.ASSUMED_FOCAL_SHARE
    crop_jpeg_quality: int = 95
    """Models are trained on the eye crops, while previews are only glanced at."""
    preview_jpeg_quality: int = 75


MEASUREMENT = MeasurementParameters()
