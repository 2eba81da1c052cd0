"""Folders of crops, one for each vehicle, and other views made from them."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from uav_association.appearance import INPUT_PX, to_input
from uav_core.arrays import Array, Table, objects
from uav_core.errors import InputError
from uav_core.pictures import PICTURE_SUFFIXES, is_grey, read_picture

MAX_CROPS = 2_000_000
_CAMERA = re.compile(r"(?<![a-z])(?:uav|cam|c)(\d+)", re.IGNORECASE)


@dataclass
class CropSet(Table):
    """An identity is one vehicle in one band, and its rows are together."""

    pixels: Array  # (N, 3, INPUT_PX, INPUT_PX)
    identity: Array
    camera: Array  # from `uav2` or `c2` in its name; otherwise each crop has its own
    grey: Array
    vehicle: Array  # its folder's name


def read_crops(folder: Path) -> CropSet:
    """`folder`, or `crops` in it, has a folder of pictures for each vehicle."""
    root = folder / "crops" if (folder / "crops").is_dir() else folder
    files = sorted(
        file
        for file in root.glob("*/*")
        if file.suffix.lower() in PICTURE_SUFFIXES and "." not in (file.name[0], file.parent.name[0])
    )
    if len({file.parent for file in files} - {root / "rgb", root / "ir"}) < 2 or len(files) > MAX_CROPS:
        raise InputError(
            f"{root} needs a folder of pictures for each of several vehicles, and at most {MAX_CROPS:,} pictures. "
            "'uav-perception crops' cuts them from labelled pictures."
        )
    pixels = np.concatenate([to_input([read_picture(file, "rgb")]) for file in files])
    grey = np.array([is_grey(each.transpose(1, 2, 0)) for each in pixels])
    vehicles = objects(file.parent.name for file in files)
    keys = np.unique(vehicles, return_inverse=True)[1] + len(files) * grey
    cameras = [int(named[1]) if (named := _CAMERA.search(file.stem)) else -1 - row for row, file in enumerate(files)]
    crops = CropSet(pixels, np.unique(keys, return_inverse=True)[1], np.array(cameras), grey, vehicles)
    return crops[np.argsort(crops.identity, kind="stable")]


def other_views(pixels: Array, grey: Array, rng: Generator) -> Tensor:
    """As another UAV might see them: turned, off centre, at another size and slant, and through another camera."""
    count = len(pixels)

    def normal(sigma: float, *shape: int) -> Tensor:
        return torch.from_numpy(sigma * rng.standard_normal((count, *shape), np.float32))

    turn = torch.from_numpy(rng.uniform(0, 2 * np.pi, count).astype(np.float32))
    rotation = torch.stack([turn.cos(), -turn.sin(), turn.sin(), turn.cos()], dim=1).view(-1, 2, 2)
    linear = (torch.eye(2) + normal(0.045, 2, 2)) @ rotation * normal(0.06, 1, 1).exp()
    grid = functional.affine_grid(torch.cat([linear, normal(0.04, 2, 1)], 2), [count, 3, INPUT_PX, INPUT_PX], False)
    levels = functional.grid_sample(torch.from_numpy(pixels).float(), grid, padding_mode="border", align_corners=False)
    soft = functional.avg_pool2d(levels, 3, 1, 1, count_include_pad=False)
    levels = torch.lerp(levels, soft, normal(0.5, 1, 1, 1).clamp(-0.8, 1))
    colour = torch.from_numpy(~grey).view(-1, 1, 1, 1)
    contrast = (normal(1, 1, 1, 1) * torch.where(colour, 0.12, 0.25)).exp()  # a thermal camera sets its own gain
    middle = levels.mean(dim=(1, 2, 3), keepdim=True)
    levels = (levels - middle) * contrast + middle + normal(1, 1, 1, 1) * torch.where(colour, 5, 16)
    levels = levels * (normal(0.15, 1, 1, 1) * colour + normal(0.03, 3, 1, 1) * colour).exp()
    return (levels + normal(1, 1, INPUT_PX, INPUT_PX) * normal(3, 1, 1, 1)).clamp(0, 255)
