"""The three modules of ESM-YOLO (Zhang et al., ACCV 2024). Equation numbers are the paper's."""

import torch
from torch import Tensor, nn

from uav_learning.blocks import CBL, LEAK, Bottleneck

BAND_WEIGHT = 0.5  # p in equation 1


class _Excitation(nn.Module):
    """I1 = p I;  I2 = Conv(I1 * Conv(I1) + I)   (1 to 3)"""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mask = nn.Conv2d(channels, channels, 1)
        self.mix = nn.Conv2d(channels, channels, 1)

    def forward(self, band: Tensor) -> Tensor:
        # I2 = Conv(I * (p Conv(p I) + 1)). Scaling the weights rather than the picture saves three passes over it.
        assert self.mask.bias is not None
        gain = nn.functional.conv2d(band, self.mask.weight * BAND_WEIGHT**2, self.mask.bias * BAND_WEIGHT + 1)
        return self.mix(band * gain)


class BEF(nn.Module):
    """Bilateral excitation fusion:  M = sigmoid(FC(relu(FC(GAP(Cat[I2])))));  IF = M Cat[I2]   (4, 5)"""

    def __init__(self, rgb_channels: int, ir_channels: int) -> None:
        super().__init__()
        both = rgb_channels + ir_channels
        self.rgb, self.ir = _Excitation(rgb_channels), _Excitation(ir_channels)
        self.modal_factor = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(both, both // 4, 1),
            nn.ReLU(),
            nn.Conv2d(both // 4, both, 1),
            nn.Sigmoid(),
        )

    def forward(self, rgb: Tensor, ir: Tensor) -> Tensor:
        both = torch.cat([self.rgb(rgb), self.ir(ir)], dim=1)
        return both * self.modal_factor(both)


class IASPP(nn.Module):
    """Improved atrous spatial pyramid pooling:  CBL(Cat[X, XA, X1..Xm]),  XA = AC(CBL(X))   (6 to 8)

    The pools slide with stride 1, so nothing has to be upsampled and any picture size gives the same features.
    """

    def __init__(self, inputs: int, outputs: int, pools: tuple[int, ...]) -> None:
        super().__init__()
        hidden = inputs // 2
        self.atrous = nn.Sequential(CBL(inputs, hidden), CBL(hidden, hidden, 3, dilation=2, groups=hidden))
        self.pools = nn.ModuleList(nn.MaxPool2d(window, 1, window // 2) for window in pools)
        self.merge = CBL(inputs + hidden * (1 + len(pools)), outputs)

    def forward(self, x: Tensor) -> Tensor:
        atrous = self.atrous(x)
        return self.merge(torch.cat([x, atrous, *(pool(atrous) for pool in self.pools)], dim=1))


class CBCSP(nn.Module):
    """Compact BottleneckCSP:  CBL(leaky(BN(Cat[Bottleneck(CBL(X)), CBL(X)])))   (9)"""

    def __init__(self, inputs: int, outputs: int, depth: int) -> None:
        super().__init__()
        hidden = outputs // 2
        self.deep = nn.Sequential(CBL(inputs, hidden), *(Bottleneck(hidden) for _ in range(depth)))
        self.shallow = CBL(inputs, hidden)
        self.merge = nn.Sequential(
            nn.BatchNorm2d(2 * hidden, momentum=0.03), nn.LeakyReLU(LEAK, inplace=True), CBL(2 * hidden, outputs)
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.merge(torch.cat([self.deep(x), self.shallow(x)], dim=1))
