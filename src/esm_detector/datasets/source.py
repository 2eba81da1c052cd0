"""Which pictures of a folder to read, and what their labels mean."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from uav_core.pictures import Band
from uav_core.settings_file import Section


class Source(Section):
    folder: Path = Path()
    """Relative to the data folder."""
    layout: Literal["vedai", "voc", "yolo", "coco", "empty"] | None = None
    """Default: whichever the folder has. `empty` is pictures without labels, in which there is no vehicle."""
    split: str = "train"
    """The part to train on. A folder without parts is read whole."""
    fold: int = Field(default=1, ge=1, le=10)
    """For VEDAI: the fold whose `train` and `test` parts are meant."""
    band: Band | None = None
    """What the pictures show, unless their folders are named `rgb` and `ir`. Default: `ir` if they are grey."""
    labels: dict[str, str] = {}
    """The source's names to ours, to `any` (a vehicle of unknown class) or to `ignore`. Case does not matter."""
    metres_per_pixel: float | None = Field(default=None, gt=0)
    """Default: what a COCO file says of each picture, or else a guess from the size of its vehicles."""
    include: list[str] = ["*"]
    """Patterns of the picture names to read."""
    exclude: list[str] = []
    """Patterns of picture names that are never read."""
    held_out: list[str] | None = None
    """Patterns of picture names that are only measured on. Default: the `val` part, if there is one."""
    scenery: list[str] = []
    """Patterns of pictures with incomplete labels. They are only shown from so far that no vehicle can be made out."""
    share: float = Field(default=1.0, gt=0)
    """Its weight among the sources when a crop is drawn."""
    own_size_share: float = Field(default=0.3, ge=0, le=1)
    """The share of its crops that keep about the picture's own scale and look, as `detect` meets it without a scale."""
    pasted_share: float = Field(default=0.0, ge=0, le=1)
    """The share of its crops onto which the recipe's `cutouts` are pasted."""
