"""The sizes of both detector architectures, and what their inputs and output mean."""

from dataclasses import dataclass
from typing import Literal

INPUT_MULTIPLE = 32  # the stride of the deepest stage
STRIDES = (8, 16, 32)  # of the heads; a network without anchors has only the first
MISSING_BAND_LEVEL = 128  # an absent band is a picture of this one value
UNIT_BOX_PX = 32.0  # without anchors, a head gives the logarithm of a box's sides in this unit

# The channels of a head's cell. The network's output has them too, decoded: pixels and probabilities.
CENTRE, SIZE, OBJECTNESS, CLASSES = slice(0, 2), slice(2, 4), 4, slice(5, None)

VEHICLE_CLASSES = ("car", "pickup", "van", "truck", "bus")
Size = Literal["nano", "small", "paper", "recogniser", "recogniser-paper"]
Activation = Literal["leaky_relu", "relu", "silu", "gelu", "mish", "selu", "hard_sigmoid"]


@dataclass(frozen=True)
class Architecture:
    band_widths: tuple[int, int]  # the RGB and IR channels that BEF gives out: C1 and C2
    patch_widths: tuple[int, int] | None  # each band's channels at stride 4; None where BEF fuses pixels
    widths: tuple[int, ...]  # of the backbone's stages; the last is at stride 32
    depths: tuple[int, ...]  # bottlenecks in each stage
    neck_depth: int = 1  # bottlenecks in each CBCSP
    pools: tuple[int, ...] = (3, 5)  # IASPP's max-pooling windows
    sliding_pools: bool = True  # false: they pool down and are upsampled
    anchors: tuple[tuple[int, ...], ...] = ()  # for each head, the width and height of each anchor in turn
    bef: bool = True  # false: the bands are concatenated
    iaspp: bool = True  # false: YOLOv5's SPP
    cbcsp: bool = True  # false: YOLOv5's CSP block, which has one bottleneck more
    activation: Activation = "leaky_relu"  # in IASPP and CBCSP
    neck_widths: tuple[int, ...] = ()  # with these it is the matching paper's recogniser, and not ESM-YOLO


_ANCHORS = ((10, 13, 16, 30, 33, 23), (30, 61, 62, 45, 59, 119), (116, 90, 156, 198, 373, 326))
SIZES: dict[Size, Architecture] = {
    "nano": Architecture((32, 32), (32, 16), widths=(64, 96, 160), depths=(1, 2, 1)),
    "small": Architecture((64, 48), (48, 32), widths=(96, 192, 256), depths=(2, 3, 2), neck_depth=2),
    "paper": Architecture(
        band_widths=(3, 1),
        patch_widths=None,
        widths=(160, 320, 640, 1280),
        depths=(4, 12, 12, 4),
        neck_depth=3,
        pools=(2, 4),
        sliding_pools=False,
        anchors=_ANCHORS,
    ),
    "recogniser": Architecture((32, 32), (32, 16), (96, 128, 192), (), bef=False, neck_widths=(32, 48, 64)),
    "recogniser-paper": Architecture(
        (3, 1), None, (256, 512, 1024, 1024), (), anchors=_ANCHORS, bef=False, neck_widths=(128, 256, 512)
    ),
}
