"""The paper's loss (equation 10), which is YOLOv5's: objectness, complete IoU and class, summed over three heads."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from esm_detector.architecture import CLASSES, OBJECTNESS
from esm_detector.datasets.samples import IGNORED
from esm_detector.heads import Head
from esm_detector.training.crops import Crop
from uav_core.arrays import Array

ALPHA_OBJECT, ALPHA_LOCATION, ALPHA_CLASS = 1.0, 0.05, 0.5  # the same for each head; every lambda is 1
_MAX_ANCHOR_RATIO = 4.0  # what a head can decode


def anchor_loss(outputs: Sequence[Tensor], heads: Sequence[Head], crops: list[Crop]) -> Tensor:
    """Summed over the batch, from each head's cells (B, anchors, 5 + classes, H, W)."""
    picture = np.repeat(np.arange(len(crops)), [len(crop.classes) for crop in crops])
    corners, classes = np.vstack([crop.corners for crop in crops]), np.concatenate([crop.classes for crop in crops])
    boxes = np.hstack([(corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]])
    total = outputs[0].new_zeros(())
    for cells, head in zip(outputs, heads, strict=True):
        box, anchor, column, row = _assign(boxes, head.anchors.cpu().numpy(), head.stride, cells.shape[-1])
        wanted, counted = (cells.new_full(cells[:, :, OBJECTNESS].shape, fill) for fill in (0, 1))
        ignored = classes[box] == IGNORED
        counted[picture[box[ignored]], anchor[ignored], row[ignored], column[ignored]] = 0
        box, anchor, column, row = (each[~ignored] for each in (box, anchor, column, row))
        if len(box):
            found = head.decode(cells)[picture[box], anchor, :OBJECTNESS, row, column]
            overlap = complete_iou(found, cells.new_tensor(boxes[box]))
            wanted[picture[box], anchor, row, column] = overlap.detach().clamp(min=0)
            total = total + ALPHA_LOCATION * (1 - overlap).mean()
            named = classes[box] >= 0
            logits = cells[picture[box], anchor, CLASSES, row, column][named]
            if named.any() and logits.shape[1] > 1:
                one_hot = cells.new_tensor(np.eye(logits.shape[1])[classes[box[named]]])
                total = total + ALPHA_CLASS * functional.binary_cross_entropy_with_logits(logits, one_hot)
        total = total + ALPHA_OBJECT * functional.binary_cross_entropy_with_logits(
            cells[:, :, OBJECTNESS], wanted, counted
        )
    return total * len(crops)


def _assign(boxes: Array, anchors: Array, stride: int, cells: int) -> Array:
    """Box, anchor, column and row (4, M): every anchor of a like shape, in the box's cell and the two nearest."""
    ratios = boxes[:, None, 2:] / anchors
    matches = []
    for box, anchor in np.argwhere(np.maximum(ratios, 1 / ratios).max(axis=2) < _MAX_ANCHOR_RATIO):
        own, part = np.divmod(boxes[box, :2] / stride, 1)
        nearer = np.where(part < 0.5, -1, 1)
        matches += [
            (box, anchor, *cell)
            for cell in own + nearer * [[0, 0], [1, 0], [0, 1]]
            if 0 <= min(cell) <= max(cell) < cells
        ]
    return np.reshape(matches, (-1, 4)).astype(int).T


def complete_iou(found: Tensor, wanted: Tensor) -> Tensor:
    """IoU, less the centres' distance and the difference in shape, of boxes (N, 4) given as centre and size."""
    (centre_a, size_a), (centre_b, size_b) = found.chunk(2, dim=1), wanted.chunk(2, dim=1)
    apart = (centre_a - centre_b).abs()
    shared = torch.minimum((size_a + size_b) / 2 - apart, torch.minimum(size_a, size_b)).clamp(min=0).prod(dim=1)
    hull = torch.maximum((size_a + size_b) / 2 + apart, torch.maximum(size_a, size_b))
    iou = shared / (size_a.prod(dim=1) + size_b.prod(dim=1) - shared)
    shape = (2 / torch.pi * (torch.atan2(*size_a.T) - torch.atan2(*size_b.T))) ** 2
    return (
        iou - apart.square().sum(dim=1) / hull.square().sum(dim=1) - shape * (shape / (1 - iou + shape + 1e-7)).detach()
    )
