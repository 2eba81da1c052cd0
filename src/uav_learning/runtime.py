"""One interface to whatever runs a network, and the choice of the fastest."""

import logging
import shutil
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from uav_core.arrays import Array
from uav_core.errors import InputError
from uav_core.pictures import BANDS, CHANNELS
from uav_core.settings import RuntimeName
from uav_learning.card import Model
from uav_learning.onnx_runtime import OnnxRuntime, installed_providers

log = logging.getLogger(__name__)
_GPU_DEVICES = ("/dev/nvidia0", "/dev/nvhost-gpu")  # the second is a Jetson's
_TRIAL_SIZE = (640, 512)
_INSTALL = "pip uninstall onnxruntime && pip install onnxruntime-gpu (on a Jetson, JetPack's build)"


class Runtime(Protocol):
    card: dict[str, Any]
    on_gpu: bool
    fixed_size: tuple[int, int] | None  # the only width and height that it takes, if there is only one

    def __call__(self, inputs: Mapping[str, Array]) -> Array:
        """The network's output for inputs (1, C, H, W)."""


def open_runtime(
    path: Path, model: Model, name: RuntimeName, threads: int | None, load_network: Callable[[Path], Any],
    max_side_px: int,
) -> Runtime:  # fmt: skip
    """`path` is either file of a pair of weights. `load_network` builds the PyTorch module, if that is needed."""
    if not path.is_file():
        raise InputError(f"There is no weights file {path}.")

    def start(name: RuntimeName) -> Runtime:
        if name == "torch":
            from uav_learning.torch_runtime import TorchRuntime

            return TorchRuntime(load_network(path))
        return OnnxRuntime(
            path.with_suffix(".onnx") if path.suffix == ".safetensors" else path, model, name, threads, max_side_px
        )

    if name != "auto":
        if name not in ("torch", *installed_providers()):
            raise InputError(f"The runtime '{name}' is not installed. To get it: {_INSTALL}.")
        runtime = start(name)
        if name not in ("cpu", "torch") and not runtime.on_gpu:
            raise InputError(f"The runtime '{name}' cannot start on this machine's GPU.")
        return runtime
    if _has_gpu():
        for candidate in _gpu_runtimes(path):
            try:
                if (runtime := start(candidate)).on_gpu:
                    width, height = runtime.fixed_size or _TRIAL_SIZE
                    bands = BANDS if model == "detector" else BANDS[:1]
                    runtime({band: np.zeros((1, CHANNELS[band], height, width), np.uint8) for band in bands})
                    log.info("%s runs on the GPU, with %s.", path.name, candidate)
                    return runtime
            except Exception as error:  # a missing package, a full or too old GPU: their errors share no base
                log.warning("The runtime '%s' cannot start: %s", candidate, error)
        log.warning("There is an NVIDIA GPU, but %s runs on the CPU. To use the GPU: %s.", path.name, _INSTALL)
    return start("cpu")


def _has_gpu() -> bool:
    return bool(shutil.which("nvidia-smi")) or any(Path(device).exists() for device in _GPU_DEVICES)


def _gpu_runtimes(path: Path) -> list[RuntimeName]:
    with_torch: list[RuntimeName] = (
        ["torch"] if find_spec("torch") and path.with_suffix(".safetensors").exists() else []
    )
    return [name for name in installed_providers() if name != "cpu"] + with_torch
