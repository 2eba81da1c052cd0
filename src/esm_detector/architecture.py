"""ESM-YOLO's sizes, and what its inputs and output mean."""

from dataclasses import dataclass

INPUT_MULTIPLE = 32  # the stride of the deepest stage
OUTPUT_STRIDE = 8
MISSING_BAND_LEVEL = 128  # an absent band is a picture of this one value
UNIT_BOX_PX = 32.0  # the output gives the logarithm of a box's sides in this unit

# The output's channels at each cell. Offsets run from the cell's centre to the box's, in cells.
OBJECTNESS, OFFSET, LOG_SIZE, CLASSES = 0, slice(1, 3), slice(3, 5), slice(5, None)


@dataclass(frozen=True)
class Architecture:
    band_widths: tuple[int, int]  # RGB and IR channels that BEF fuses, at stride 4
    widths: tuple[int, int, int]  # backbone channels at strides 8, 16 and 32
    depths: tuple[int, int, int]  # bottlenecks in each stage's CBCSP
    neck_widths: tuple[int, int]  # at strides 16 and 8
    pools: tuple[int, ...] = (3, 5)  # IASPP's max-pooling windows


SIZES = {
    "nano": Architecture(band_widths=(32, 16), widths=(64, 96, 128), depths=(1, 2, 1), neck_widths=(96, 64)),
    "small": Architecture(band_widths=(48, 32), widths=(96, 192, 256), depths=(2, 3, 2), neck_widths=(160, 96)),
}
