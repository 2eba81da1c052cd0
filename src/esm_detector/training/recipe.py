"""What to train, and on which pictures."""

from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator

from esm_detector.architecture import INPUT_MULTIPLE, SIZES
from uav_core.pictures import Band
from uav_core.settings_file import Section


class Source(Section):
    folder: Path
    """Relative to the data folder."""
    layout: Literal["yolo", "voc"] = "yolo"
    split: str = "train"
    """For VOC: the list in `ImageSets/Main` to read."""
    band: Band = "rgb"
    """What the pictures show, unless the folder has `rgb/` and `ir/` in it."""
    labels: dict[str, str] = {}
    """The source's names to ours, to `any` (a vehicle of unknown class) or to `ignore`. Other names are background."""
    exclude: list[str] = []
    """Patterns of picture names that are never read."""
    held_out: list[str] = []
    """Patterns of picture names that are only measured on."""
    scenery: list[str] = []
    """Patterns of pictures with incomplete labels. They are only shown from so far that no vehicle can be made out."""
    share: float = Field(default=1.0, gt=0)
    """Its weight among the sources when a crop is drawn."""


class Recipe(Section):
    size: str = "nano"
    classes: list[str] = Field(min_length=1)
    sources: dict[str, Source] = Field(min_length=1)
    steps: int = Field(default=10_000, ge=1)
    minutes: float | None = Field(default=None, gt=0)
    """A limit on the time; the learning rate's schedule shortens to fit."""
    batch: int = Field(default=32, ge=2)
    crop_px: int = Field(default=192, ge=2 * INPUT_MULTIPLE, multiple_of=INPUT_MULTIPLE)
    learning_rate: float = Field(default=0.004, gt=0)
    checkpoints: int = Field(default=5, ge=1)
    seed: int = Field(default=0, ge=0)

    @field_validator("size")
    @classmethod
    def _is_known(cls, size: str) -> str:
        if size not in SIZES:
            raise ValueError(f"the sizes are {', '.join(SIZES)}")
        return size
