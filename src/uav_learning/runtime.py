"""Running an exported network with ONNX Runtime."""

import logging
import os
import shutil
from pathlib import Path

import onnxruntime

from uav_core.arrays import Array
from uav_core.errors import InputError
from uav_learning.card import from_metadata

log = logging.getLogger(__name__)
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_MAX_DEFAULT_THREADS = 4  # small networks gain nothing from more


class Runtime:
    def __init__(self, path: Path, threads: int | None = None) -> None:
        if not path.is_file():
            raise InputError(f"There is no weights file {path}.")
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or min(os.cpu_count() or 1, _MAX_DEFAULT_THREADS)
        options.add_session_config_entry("session.force_spinning_stop", "1")  # leave the cores free between frames
        providers = [name for name in (_CUDA, _CPU) if name in onnxruntime.get_available_providers()]
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(f"Cannot read {path} as an ONNX file: {error}") from error
        self.card = from_metadata(self._session.get_modelmeta().custom_metadata_map, path)
        if _CUDA in self._session.get_providers():
            log.info("%s runs on the GPU.", path.name)
        elif shutil.which("nvidia-smi"):
            log.warning(
                "There is an NVIDIA GPU, but %s runs on the CPU. To use the GPU: "
                "pip uninstall onnxruntime && pip install onnxruntime-gpu (on a Jetson, JetPack's build).",
                path.name,
            )

    def __call__(self, **inputs: Array) -> Array:
        """The network's first output."""
        return self._session.run(None, inputs)[0]
