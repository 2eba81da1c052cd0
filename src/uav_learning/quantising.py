"""An ONNX file's convolutions in 8-bit integers."""

import logging
from collections.abc import Iterator
from pathlib import Path

import onnx
from onnxruntime import quantization

from uav_core.arrays import Array

_INTEGER_OPERATIONS = ["Conv", "LeakyRelu", "Add", "Mul", "Concat", "MaxPool", "Resize", "Sigmoid", "Relu"]


class _Reader(quantization.CalibrationDataReader):
    def __init__(self, inputs: Iterator[dict[str, Array]]) -> None:
        self._inputs = inputs

    def get_next(self) -> dict[str, Array] | None:
        return next(self._inputs, None)


def _is_for_users(record: logging.LogRecord) -> bool:
    """The quantiser asks for folding and shape inference, which the export has done."""
    return "pre-processing" not in record.getMessage()


def quantise(path: Path, inputs: Iterator[dict[str, Array]]) -> None:
    """In place, with each layer's range taken from `inputs`. What follows the last convolution stays in floats.

    Weights get 7 bits, since x86 processors without VNNI overflow with 8.
    """
    model = onnx.load(path)
    feeding: set[str] = set()  # the tensors that lead to a convolution
    for node in reversed(model.graph.node):
        if node.op_type == "Conv" or feeding.intersection(node.output):
            feeding.update(node.input)
    last = [node.name for node in model.graph.node if not feeding.intersection(node.output)]
    logging.getLogger().addFilter(_is_for_users)
    quantization.quantize_static(
        path, path, _Reader(inputs), per_channel=True, reduce_range=True, nodes_to_exclude=last,
        activation_type=quantization.QuantType.QUInt8, op_types_to_quantize=_INTEGER_OPERATIONS,
    )  # fmt: skip
