"""Layers that several networks use."""

from collections.abc import Callable
from functools import partial
from typing import Any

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
        kernel: int | tuple[int, int] = 1,
        stride: int = 1,
        dilation: int = 1,
        groups: int = 1,
        activation: str = "leaky_relu",
        padding: tuple[int, int] | None = None,
    ) -> None:
        if padding is None:
            assert isinstance(kernel, int)
            side = 0 if kernel == stride else dilation * ((kernel - 1) // 2)
            padding = side, side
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


class RepConv(nn.Module):
    """RepVGG's block:  SiLU(BN(Conv3(X)) + BN(Conv1(X)) + BN(X)), the last only if the width stays."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        branches = [nn.Sequential(*[*CBL(inputs, outputs, kernel)][:2]) for kernel in (3, 1)]
        self.branches: Any = nn.ModuleList(branches + [nn.Sequential(batch_norm(outputs))] * (inputs == outputs))

    def forward(self, x: Tensor) -> Tensor:
        results = [branch(x) for branch in self.branches]
        return nn.functional.silu(sum(results[1:], results[0]))

    @torch.no_grad()
    def fold(self) -> None:
        """All branches as one 3 x 3 convolution."""
        first, *others = self.branches
        if not others:
            return
        whole = fuse_conv_bn_eval(first[0], first[1])
        for layers in others:
            through = nn.Conv2d(whole.in_channels, whole.out_channels, 1, bias=False, device=whole.weight.device)
            nn.init.dirac_(through.eval().weight)
            part = fuse_conv_bn_eval(layers[0] if len(layers) > 1 else through, layers[-1])
            whole.weight[..., 1:2, 1:2] += part.weight
            whole.bias += part.bias
        self.branches = nn.ModuleList([whole])


def fold_batch_norms(network: nn.Module) -> None:
    """Merge each normalisation into the convolution before it. The network can no longer be trained.

    One that has none becomes a convolution of its own, which runtimes can then fuse with the activation after it.
    """
    for rep in [module for module in network.eval().modules() if isinstance(module, RepConv)]:
        rep.fold()
    for block in [module for module in network.modules() if isinstance(module, nn.Sequential) and len(module)]:
        first = block[0]
        if isinstance(block, CBL) and isinstance(first, nn.Conv2d) and isinstance(block[1], nn.BatchNorm2d):
            block[0], block[1] = fuse_conv_bn_eval(first, block[1]), nn.Identity()
        elif isinstance(first, nn.BatchNorm2d):
            identity = nn.Conv2d(first.num_features, first.num_features, 1, groups=first.num_features, bias=False)
            nn.init.ones_(identity.weight)
            block[0] = fuse_conv_bn_eval(identity.to(first.weight.device).eval(), first)
