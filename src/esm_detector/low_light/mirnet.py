"""MIRNet (Zamir et al., ECCV 2020), which the matching paper's figure 3 puts before its recogniser."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from torch import Tensor, nn

from esm_detector.architecture import INPUT_MULTIPLE
from uav_learning.weights import any_multiple, export_onnx, load_weights, save_pair

MirnetSize = Literal["small", "paper"]


@dataclass(frozen=True)
class Shape:
    widths: tuple[int, ...]  # of each MRB's streams, each at half the size of the last
    groups: int  # N recursive residual groups
    blocks: int  # P multi-scale residual blocks in each
    columns: int  # dual attention units along each stream
    patch_px: int = 1  # it works on patches of this side, which divides its cost by their area


SHAPES: dict[MirnetSize, Shape] = {
    "small": Shape((32, 32, 48), 1, 1, 2, patch_px=4),
    "paper": Shape((64, 128, 256), 3, 2, 2),
}


def _conv(inputs: int, outputs: int, kernel: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2)


class _Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class DAU(nn.Module):
    """Dual attention unit:  X + Conv(Cat[M channel attention(M), M spatial attention(M)]),  M = Conv(ReLU(Conv(X)))"""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(_conv(width, width, 3), nn.LeakyReLU(0.2), _conv(width, width, 3))
        self.channel = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), _conv(width, width // 8), nn.ReLU(), _conv(width // 8, width), nn.Sigmoid()
        )
        self.spatial = nn.Sequential(_conv(2, 1, 5), nn.Sigmoid())
        self.merge = _conv(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        m = self.body(x)
        pooled = torch.cat([m.amax(dim=1, keepdim=True), m.mean(dim=1, keepdim=True)], dim=1)
        return x + self.merge(torch.cat([m * self.channel(m), m * self.spatial(pooled)], dim=1))


class SKFF(nn.Module):
    """Selective kernel feature fusion: a softmax over the streams, for each channel, from the mean of their sum."""

    def __init__(self, width: int, streams: int) -> None:
        super().__init__()
        hidden = max(width // 8, 4)
        self.select = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), _conv(width, hidden), nn.LeakyReLU(0.2), _conv(hidden, streams * width)
        )

    def forward(self, streams: list[Tensor]) -> Tensor:
        shares = self.select(sum(streams[1:], streams[0])).unflatten(1, (len(streams), -1)).softmax(dim=1)
        weighted = [stream * shares[:, index] for index, stream in enumerate(streams)]
        return sum(weighted[1:], weighted[0])


class _Resize(nn.Module):
    """Residual resizing by two. Pooling by the mean stands in for the original's blur against aliasing."""

    def __init__(self, inputs: int, outputs: int, up: bool) -> None:
        super().__init__()
        self.body = _Residual(_conv(inputs, inputs), nn.LeakyReLU(0.2), _conv(inputs, inputs, 3), nn.LeakyReLU(0.2))
        self.resize = nn.Sequential(
            *(
                (_conv(inputs, outputs), nn.Upsample(scale_factor=2, mode="bilinear"))
                if up
                else (nn.AvgPool2d(2), _conv(inputs, outputs))
            )
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.resize(self.body(x))


class _Spread(nn.Module):
    """One stream at the sizes of the streams from `first` to `last`."""

    def __init__(self, widths: tuple[int, ...], own: int, first: int, last: int) -> None:
        super().__init__()
        self.ups = nn.ModuleList(_Resize(widths[k], widths[k - 1], up=True) for k in range(own, first, -1))
        self.downs = nn.ModuleList(_Resize(widths[k], widths[k + 1], up=False) for k in range(own, last))

    def forward(self, x: Tensor) -> list[Tensor]:
        sizes = [x]
        for up in self.ups:
            sizes.insert(0, up(sizes[0]))
        for down in self.downs:
            sizes.append(down(sizes[-1]))
        return sizes


class _Exchange(nn.Module):
    """Each of the first `count` streams becomes the SKFF of all of them."""

    def __init__(self, widths: tuple[int, ...], count: int) -> None:
        super().__init__()
        self.spreads = nn.ModuleList(_Spread(widths, own, 0, count - 1) for own in range(len(widths)))
        self.fusions = nn.ModuleList(SKFF(width, len(widths)) for width in widths[:count])

    def forward(self, streams: list[Tensor]) -> list[Tensor]:
        spread = [each(stream) for each, stream in zip(self.spreads, streams, strict=True)]
        return [fuse([sizes[index] for sizes in spread]) for index, fuse in enumerate(self.fusions)]


class MRB(nn.Module):
    """Multi-scale residual block: parallel streams of DAUs, which exchange after each."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        widths = shape.widths
        self.spread = _Spread(widths, 0, 0, len(widths) - 1)
        self.columns: Any = nn.ModuleList(nn.ModuleList(map(DAU, widths)) for _ in range(shape.columns))
        self.exchanges = nn.ModuleList(_Exchange(widths, count) for count in [len(widths)] * (shape.columns - 1) + [1])
        self.out = _conv(widths[0], widths[0], 3)

    def forward(self, x: Tensor) -> Tensor:
        streams = self.spread(x)
        for column, exchange in zip(self.columns, self.exchanges, strict=True):
            streams = exchange([unit(stream) for unit, stream in zip(column, streams, strict=True)])
        return x + self.out(streams[0])


class Mirnet(nn.Module):
    """I + Conv(RRGs(Conv(I))), where a recursive residual group is X + Conv(MRBs(Conv(X)))."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, width, patch = shape, shape.widths[0], shape.patch_px
        self.first = nn.Conv2d(3, width, 2 * patch, patch, patch // 2) if patch > 1 else _conv(3, width, 3)
        self.groups = nn.Sequential(*(
            _Residual(_conv(width, width, 3), *(MRB(shape) for _ in range(shape.blocks)), _conv(width, width, 3))
            for _ in range(shape.groups)
        ))  # fmt: skip
        self.last, self.unpatch = _conv(width, 3 * patch**2, 3), nn.PixelShuffle(patch)
        for part in self.last.parameters():  # it starts as no treatment at all
            nn.init.zeros_(part)

    def forward(self, rgb: Tensor) -> Tensor:
        """Levels (B, 3, H, W) to levels: 8-bit ones, unless it is being trained."""
        levels = rgb.float()
        levels = levels + self.unpatch(self.last(self.groups(self.first(levels / 64 - 2)))).float() * 32
        return levels if self.training else (levels + 0.5).clamp(0, 255).to(torch.uint8)

    @property
    def card(self) -> dict[str, Any]:
        return {"model": "mirnet", "shape": asdict(self.shape)}

    def export(self, path: Path) -> None:
        example = {"rgb": torch.zeros(1, 3, 2 * INPUT_MULTIPLE, 3 * INPUT_MULTIPLE, dtype=torch.uint8)}
        export_onnx(self, example, any_multiple(INPUT_MULTIPLE), self.card, path)

    def save(self, path: Path) -> None:
        save_pair(self, self.export, path)

    @classmethod
    def load(cls, path: Path) -> "Mirnet":
        state, card = load_weights(path.with_suffix(".safetensors"), "mirnet")
        network = cls(Shape(**card["shape"] | {"widths": tuple(card["shape"]["widths"])}))
        network.load_state_dict(state)
        return network.eval()
