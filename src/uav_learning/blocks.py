"""Layers that several networks use."""

from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

LEAK = 0.1


class CBL(nn.Sequential):
    """Convolution, batch normalisation and leaky ReLU.

    A kernel as large as its stride cuts patches, without padding.
    """

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1, dilation: int = 1, groups: int = 1
    ) -> None:
        padding = 0 if kernel == stride else dilation * (kernel // 2)
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, groups, bias=False),
            nn.BatchNorm2d(outputs, momentum=0.03),
            nn.LeakyReLU(LEAK, inplace=True),
        )


class Bottleneck(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.body = nn.Sequential(CBL(channels, channels), CBL(channels, channels, 3))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x)


def fold_batch_norms(network: nn.Module) -> None:
    """Merge each CBL's normalisation into its convolution. The network can no longer be trained."""
    for block in network.eval().modules():
        if isinstance(block, CBL) and isinstance(block[0], nn.Conv2d) and isinstance(block[1], nn.BatchNorm2d):
            block[0], block[1] = fuse_conv_bn_eval(block[0], block[1]), nn.Identity()
