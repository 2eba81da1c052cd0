"""The training loop."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

_WARM_UP_SHARE = 0.02
_DECAY_SHARE = 0.6
_WEIGHT_DECAY = 0.04
_AVERAGING = 0.998
_MIN_MUON_CHANNELS = 16


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_fast_bfloat16(device: torch.device) -> bool:
    """Without hardware for it, bfloat16 is many times slower than float32."""
    return torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()


def schedule(steps: int, minutes: float | None) -> Iterator[float]:
    """The share of the training that each step completes. It ends at the steps or the minutes, whichever come first."""
    start, step, done = time.monotonic(), 0, 0.0
    while done < 1:
        step += 1
        done = min(max(step / steps, (time.monotonic() - start) / 60 / minutes if minutes else 0), 1)
        yield done


def _average(averages: Any, values: Any, count: Any) -> None:
    """It forgets quickly at first, so that the random start leaves no trace."""
    get_ema_multi_avg_fn(min(_AVERAGING, int(count) / (int(count) + 20)))(averages, values, count)


def fit(
    network: nn.Module, next_loss: Callable[[], Tensor], shares: Iterable[float], learning_rate: float
) -> Iterator[tuple[float, float, nn.Module]]:
    """Train, and after each step yield the share done, the loss and a running average of the network.

    Convolution kernels are stepped by Muon and everything else by AdamW. The rate warms up, holds, then falls to zero.
    """
    device = next(network.parameters()).device
    network.to(memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    kernels = [p for p in network.parameters() if p.ndim == 4 and min(len(p), p[0].numel()) >= _MIN_MUON_CHANNELS]
    others = [p for p in network.parameters() if all(p is not kernel for kernel in kernels)]
    matrices = [kernel.detach().permute(0, 2, 3, 1).view(len(kernel), -1) for kernel in kernels]  # Muon wants 2-D
    optimisers = [
        torch.optim.Muon(matrices, learning_rate, _WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, learning_rate, weight_decay=0, fused=True),
    ]
    average = AveragedModel(network, multi_avg_fn=_average, use_buffers=True)
    for done in shares:
        with torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bfloat16(device)):
            loss = next_loss()
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 10.0)
        for matrix, kernel in zip(matrices, kernels, strict=True):
            assert kernel.grad is not None
            matrix.grad = kernel.grad.permute(0, 2, 3, 1).reshape(len(kernel), -1)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate * min(done / _WARM_UP_SHARE, 1, (1 - done) / _DECAY_SHARE)
            optimiser.step()
        average.update_parameters(network)
        yield done, loss.item(), average.module
