"""The three modules of ESM-YOLO (Zhang et al., ACCV 2024). Equation numbers are the paper's."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from uav_learning.blocks import ACTIVATIONS, CBL, CSP, batch_norm

BAND_WEIGHT = 0.5  # p in equation 1


class _Excitation(nn.Module):
    """I1 = p I;  I2 = Conv(I1 * Conv(I1) + I)   (1 to 3)"""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.mask = nn.Conv2d(inputs, inputs, 1)
        self.mix = nn.Conv2d(inputs, outputs, 1)

    def forward(self, band: Tensor) -> Tensor:
        # I2 = Conv(I * (p Conv(p I) + 1)). Scaling the weights rather than the picture saves three passes over it.
        assert self.mask.bias is not None
        gain = functional.conv2d(band, self.mask.weight * BAND_WEIGHT**2, self.mask.bias * BAND_WEIGHT + 1)
        return self.mix(band * gain)


class BEF(nn.Module):
    """Bilateral excitation fusion:  M = sigmoid(FC(relu(FC(GAP(Cat[I2])))));  IF = M Cat[I2]   (4, 5)"""

    def __init__(self, inputs: tuple[int, int], outputs: tuple[int, int]) -> None:
        super().__init__()
        both, hidden = sum(outputs), max(sum(outputs) // 4, 4)
        self.rgb, self.ir = map(_Excitation, inputs, outputs)
        self.modal_factor = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), nn.Conv2d(both, hidden, 1), nn.ReLU(), nn.Conv2d(hidden, both, 1), nn.Sigmoid()
        )

    def forward(self, rgb: Tensor, ir: Tensor) -> Tensor:
        both = torch.cat([self.rgb(rgb), self.ir(ir)], dim=1)
        return both * self.modal_factor(both)


class IASPP(nn.Module):
    """Improved atrous spatial pyramid pooling:  CBL(Cat[X, XA, X1..Xm]),  XA = AC(CBL(X))   (6 to 8)

    Pools that slide with stride 1 need no upsampling, and give the same features wherever a picture is cut.
    """

    def __init__(self, inputs: int, outputs: int, pools: tuple[int, ...], sliding: bool, activation: str) -> None:
        super().__init__()
        hidden, cbl = inputs // 4, partial(CBL, activation=activation)
        self.atrous = nn.Sequential(cbl(inputs, hidden), cbl(hidden, hidden, 3, dilation=2, groups=hidden))
        self.pools = nn.ModuleList(_sliding_pool(window) if sliding else _PoolDownAndUp(window) for window in pools)
        self.merge = cbl(inputs + hidden * (1 + len(pools)), outputs)

    def forward(self, x: Tensor) -> Tensor:
        atrous = self.atrous(x)
        return self.merge(torch.cat([x, atrous, *(pool(atrous) for pool in self.pools)], dim=1))


class CBCSP(CSP):
    """Compact BottleneckCSP:  CBL(leaky(BN(Cat[Bottleneck(CBL(X)), CBL(X)])))   (9)"""

    def __init__(self, inputs: int, outputs: int, depth: int, activation: str) -> None:
        super().__init__(inputs, outputs, depth, activation)
        self.merge = nn.Sequential(batch_norm(outputs), ACTIVATIONS[activation](), self.merge)


class SPP(nn.Module):
    """Spatial pyramid pooling, which IASPP replaces in the paper's baseline."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.reduce = CBL(inputs, inputs // 2)
        self.pools = nn.ModuleList(map(_sliding_pool, (5, 9, 13)))
        self.merge = CBL(2 * inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        x = self.reduce(x)
        return self.merge(torch.cat([x, *(pool(x) for pool in self.pools)], dim=1))


def _sliding_pool(window: int) -> nn.Module:
    return nn.MaxPool2d(window, 1, window // 2)


class _PoolDownAndUp(nn.Module):
    def __init__(self, window: int) -> None:
        super().__init__()
        self.window = window

    def forward(self, x: Tensor) -> Tensor:
        whole_windows = functional.pad(x, (0, self.window - 1, 0, self.window - 1), mode="replicate")
        return functional.interpolate(functional.max_pool2d(whole_windows, self.window), x.shape[2:])
