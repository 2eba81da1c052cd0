"""From a head's features to boxes: one for each cell, or one for each anchor of each cell."""

import torch
from torch import Tensor, nn

from esm_detector.architecture import CENTRE, CLASSES, OBJECTNESS, SIZE, UNIT_BOX_PX

_INITIAL_LOGIT = -4.5  # about one cell in a hundred holds a vehicle


class Head(nn.Module):
    def __init__(self, inputs: int, classes: int, stride: int, anchors: tuple[int, ...] = ()) -> None:
        super().__init__()
        self.stride, self.boxes_per_cell = stride, len(anchors) // 2 or 1
        self.anchors: Tensor
        self.register_buffer("anchors", torch.tensor(anchors, dtype=torch.float32).view(-1, 2), persistent=False)
        self.conv = nn.Conv2d(inputs, self.boxes_per_cell * (CLASSES.start + classes), 1)
        assert self.conv.bias is not None
        self.conv.bias.data.view(self.boxes_per_cell, -1)[:, OBJECTNESS] = _INITIAL_LOGIT

    def forward(self, features: Tensor) -> Tensor:
        """Cells (B, boxes per cell, 5 + classes, H, W)."""
        return self.conv(features).float().unflatten(1, (self.boxes_per_cell, -1))

    def decode(self, cells: Tensor) -> Tensor:
        """The same shape, in pixels and probabilities."""
        rows, columns = (torch.arange(side, device=cells.device, dtype=torch.float32) for side in cells.shape[-2:])
        grid = torch.stack(torch.meshgrid(columns, rows, indexing="xy")) + 0.5
        if len(self.anchors):
            cells = cells.sigmoid()
            offset, size = 2 * cells[:, :, CENTRE] - 1, (2 * cells[:, :, SIZE]) ** 2 * self.anchors[:, :, None, None]
            classes, likeliest = cells[:, :, CLASSES], cells[:, :, CLASSES].amax(dim=2)
            score = cells[:, :, OBJECTNESS] * likeliest if classes.shape[2] > 1 else cells[:, :, OBJECTNESS]
        else:
            offset, size = cells[:, :, CENTRE], cells[:, :, SIZE].exp() * UNIT_BOX_PX
            # A softmax, spelled out: along any axis but the last, ONNX Runtime's own transposes and is far slower.
            odds = (cells[:, :, CLASSES] - cells[:, :, CLASSES].amax(dim=2, keepdim=True)).exp()
            score, classes = cells[:, :, OBJECTNESS].sigmoid(), odds / odds.sum(dim=2, keepdim=True)
        return torch.cat([(grid + offset) * self.stride, size, score[:, :, None], classes], dim=2)
