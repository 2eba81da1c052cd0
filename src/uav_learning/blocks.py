"""Layers that several networks use."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "leaky_relu": partial(nn.LeakyReLU, 0.1, inplace=True),
    "relu": nn.ReLU,
    "silu": nn.SiLU,
    "gelu": nn.GELU,
    "mish": nn.Mish,
    "selu": nn.SELU,
    "hard_sigmoid": nn.Hardsigmoid,
}
batch_norm = partial(nn.BatchNorm2d, momentum=0.03)


class CBL(nn.Sequential):
    """Convolution, batch normalisation and leaky ReLU.

    A kernel as large as its stride cuts patches, without padding.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int = 1,
        stride: int = 1,
        dilation: int = 1,
        groups: int = 1,
        activation: str = "leaky_relu",
    ) -> None:
        padding = 0 if kernel == stride else dilation * ((kernel - 1) // 2)
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, groups, bias=False),
            batch_norm(outputs),
            ACTIVATIONS[activation](),
        )


class Bottleneck(nn.Module):
    def __init__(self, channels: int, activation: str) -> None:
        super().__init__()
        self.body = nn.Sequential(*(CBL(channels, channels, kernel, activation=activation) for kernel in (1, 3)))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.body(x)


class CSP(nn.Module):
    """Cross-stage partial block:  CBL(Cat[Bottlenecks(CBL(X)), CBL(X)])"""

    def __init__(self, inputs: int, outputs: int, depth: int, activation: str = "leaky_relu") -> None:
        super().__init__()
        hidden, cbl = outputs // 2, partial(CBL, activation=activation)
        self.deep = nn.Sequential(cbl(inputs, hidden), *(Bottleneck(hidden, activation) for _ in range(depth)))
        self.shallow = cbl(inputs, hidden)
        self.merge: nn.Module = cbl(2 * hidden, outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.merge(torch.cat([self.deep(x), self.shallow(x)], dim=1))


def fold_batch_norms(network: nn.Module) -> None:
    """Merge each normalisation into the convolution before it. The network can no longer be trained.

    One that has none becomes a convolution of its own, which runtimes can then fuse with the activation after it.
    """
    for block in [module for module in network.eval().modules() if isinstance(module, nn.Sequential)]:
        first = block[0]
        if isinstance(block, CBL) and isinstance(first, nn.Conv2d) and isinstance(block[1], nn.BatchNorm2d):
            block[0], block[1] = fuse_conv_bn_eval(first, block[1]), nn.Identity()
        elif isinstance(first, nn.BatchNorm2d):
            identity = nn.Conv2d(first.num_features, first.num_features, 1, groups=first.num_features, bias=False)
            nn.init.ones_(identity.weight)
            block[0] = fuse_conv_bn_eval(identity.to(first.weight.device).eval(), first)
