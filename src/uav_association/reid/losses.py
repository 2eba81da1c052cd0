"""The paper's three losses, on unit vectors: triplet, centre and identity."""

from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from uav_core.radio import APPEARANCE_SIZE

Triplet = Literal["weighted", "plain"]
_MARGIN = 0.3
_SHARPNESS, _LOGIT_SCALE, _SMOOTHING = 12.0, 16.0, 0.1
_IDENTITY_WEIGHT, _CENTRE_WEIGHT = 0.3, 0.3
_NEVER = 1e4


def plain_triplet(distance: Tensor, same: Tensor, other: Tensor) -> Tensor:
    """Batch hard (Hermans et al., 2017):  max(0, max d(a, p) - min d(a, n) + margin)"""
    return ((distance * same).amax(dim=1) - (distance + _NEVER * ~other).amin(dim=1) + _MARGIN).relu().mean()


def weighted_triplet(distance: Tensor, same: Tensor, other: Tensor) -> Tensor:
    """After Ye et al., 2021:  softplus(s (sum w_p d(a, p) - sum w_n d(a, n) + margin)) / s

    The weights are a softmax of how hard each pair is, so all pairs teach, and one wrong label cannot rule.
    """
    far = ((_SHARPNESS * distance - _NEVER * ~same).softmax(dim=1) * distance).sum(dim=1)
    near = ((-_SHARPNESS * distance - _NEVER * ~other).softmax(dim=1) * distance).sum(dim=1)
    return functional.softplus(far - near + _MARGIN, beta=_SHARPNESS).mean()


class Objective(nn.Module):
    """A network with what only its training needs: one learned vector for each identity, its class and its centre."""

    def __init__(self, network: nn.Module, identities: int, triplet: Triplet) -> None:
        super().__init__()
        self.network, self._triplet = network, weighted_triplet if triplet == "weighted" else plain_triplet
        self.centres = nn.Parameter(0.003 * torch.randn(identities, APPEARANCE_SIZE))

    def forward(self, crops: Tensor, identities: Tensor) -> Tensor:
        vectors = self.network(crops)
        with torch.autocast(vectors.device.type, enabled=False):
            distance = (2 - 2 * vectors @ vectors.T).clamp(min=1e-6).sqrt()
            same = identities[:, None] == identities
            triplet = self._triplet(distance, same & ~torch.eye(len(same), dtype=torch.bool, device=same.device), ~same)
            cosines = vectors @ functional.normalize(self.centres).T
            identity = functional.cross_entropy(_LOGIT_SCALE * cosines, identities, label_smoothing=_SMOOTHING)
            centre = (1 - cosines.gather(1, identities[:, None])).mean()  # half the squared distance
        return triplet + _CENTRE_WEIGHT * centre + _IDENTITY_WEIGHT * identity / _LOGIT_SCALE
