"""The matching paper's target recognition network (its figure 4), which has YOLOv7's layout. All of it uses SiLU."""

from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from esm_detector.architecture import Architecture
from uav_learning.blocks import CBL, RepConv

CBS = partial(CBL, activation="silu")


class ELAN(nn.Module):
    """Two 1 x 1 branches, of which one goes on through four 3 x 3 convolutions; every second result is kept.

    ELAN-H, in the neck, keeps every one, and they are half as wide.
    """

    def __init__(self, inputs: int, outputs: int, higher: bool = False) -> None:
        super().__init__()
        branch, inner = (outputs, outputs // 2) if higher else (outputs // 4, outputs // 4)
        self._kept = [0, 1, 2, 3] if higher else [1, 3]
        self.short, self.long = CBS(inputs, branch), CBS(inputs, branch)
        self.steps = nn.ModuleList(CBS(width, inner, 3) for width in (branch, inner, inner, inner))
        self.merge = CBS(2 * branch + len(self._kept) * inner, outputs)

    def forward(self, x: Tensor) -> Tensor:
        results = [self.long(x)]
        for step in self.steps:
            results.append(step(results[-1]))
        return self.merge(torch.cat([self.short(x), results[0], *(results[1 + k] for k in self._kept)], dim=1))


class MP(nn.Module):
    """Halves the size two ways, by max pooling and by a convolution."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.pooled = nn.Sequential(nn.MaxPool2d(2), CBS(inputs, outputs // 2))
        self.strided = nn.Sequential(CBS(inputs, outputs // 2), CBS(outputs // 2, outputs // 2, 3, 2))

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([self.pooled(x), self.strided(x)], dim=1)


class SPPF(nn.Module):
    """Three 5 x 5 max pools in series give those of 5, 9 and 13."""

    def forward(self, x: Tensor) -> Tensor:
        results = [x]
        for _ in range(3):
            results.append(nn.functional.max_pool2d(results[-1], 5, 1, 2))
        return torch.cat(results, dim=1)


class SPPCSPC(nn.Module):
    """A cross-stage block around the pyramid of pools."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.deep = nn.Sequential(
            CBS(inputs, outputs), CBS(outputs, outputs, 3), CBS(outputs, outputs), SPPF(),
            CBS(4 * outputs, outputs), CBS(outputs, outputs, 3),
        )  # fmt: skip
        self.shallow, self.merge = CBS(inputs, outputs), CBS(2 * outputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.merge(torch.cat([self.deep(x), self.shallow(x)], dim=1))


def backbone(architecture: Architecture) -> nn.ModuleList:
    fused, widths = sum(architecture.band_widths), architecture.widths
    first: list[nn.Module] = [ELAN(fused, widths[0])]
    if not architecture.patch_widths:
        eighth, quarter, half = widths[0] // 8, widths[0] // 4, widths[0] // 2
        stem = CBS(fused, eighth, 3), CBS(eighth, quarter, 3, 2), CBS(quarter, quarter, 3), CBS(quarter, half, 3, 2)
        first = [*stem, ELAN(half, widths[0])]
    stages = [first] + [[MP(inputs, inputs), ELAN(inputs, outputs)] for inputs, outputs in pairwise(widths)]
    return nn.ModuleList(nn.Sequential(*layers) for layers in stages)


class Neck(nn.Module):
    """From stride 32 down to 8 and, for a network with three heads, up again. Each output passes a RepVGG block."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        (at_8, at_16, at_32), (fine, middle, coarse) = architecture.widths[-3:], architecture.neck_widths
        self.pyramid, self.upsample = SPPCSPC(at_32, coarse), nn.Upsample(scale_factor=2)
        self.way_down: Any = nn.ModuleList(
            nn.ModuleList([CBS(inputs, outputs), CBS(lateral, outputs), ELAN(2 * outputs, outputs, higher=True)])
            for inputs, lateral, outputs in ((coarse, at_16, middle), (middle, at_8, fine))
        )
        self.way_back: Any = nn.ModuleList(
            nn.ModuleList([MP(inputs, outputs), ELAN(2 * outputs, outputs, higher=True)])
            for inputs, outputs in ((fine, middle), (middle, coarse))
            if architecture.anchors
        )
        widths = architecture.neck_widths[: len(architecture.anchors) or 1]
        self.widths = [2 * width if architecture.anchors else width for width in widths]
        self.reps = nn.ModuleList(map(RepConv, widths, self.widths))

    def forward(self, at_8: Tensor, at_16: Tensor, at_32: Tensor) -> list[Tensor]:
        down = [self.pyramid(at_32)]
        for (narrow, take, merge), lateral in zip(self.way_down, (at_16, at_8), strict=True):
            down.append(merge(torch.cat([self.upsample(narrow(down[-1])), take(lateral)], dim=1)))
        levels = [down.pop()]
        for halve, merge in self.way_back:
            levels.append(merge(torch.cat([halve(levels[-1]), down.pop()], dim=1)))
        return [rep(level) for rep, level in zip(self.reps, levels, strict=True)]
