"""What a vehicle looks like, as a vector."""

from collections.abc import Sequence

import cv2
import numpy as np

from uav_core.arrays import Array
from uav_core.radio import EMBEDDING_SIZE

_SAMPLES_PX = 12
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 80, cv2.IMWRITE_JPEG_OPTIMIZE, 1]  # the standard tables would outweigh the picture


def embed(crops: Sequence[Array]) -> Array:
    """Unit vectors (N, EMBEDDING_SIZE) whose dot product is the similarity.

    Each is the root of a soft colour histogram of the crop's middle, which does not depend on the heading.
    A grey crop gets zeros, meaning unknown: under automatic gain, another camera would not repeat its levels.
    """
    vectors = np.zeros((len(crops), EMBEDDING_SIZE), np.float32)
    margin = _SAMPLES_PX // 4
    for vector, crop in zip(vectors, crops, strict=True):
        if crop.ndim == 3:
            middle = cv2.resize(crop, (_SAMPLES_PX, _SAMPLES_PX), interpolation=cv2.INTER_AREA)[
                margin:-margin, margin:-margin
            ]
            red, green, blue = np.maximum(1 - np.abs(middle.reshape(-1, 3).T[..., None] / 127.5 - np.arange(3)), 0)
            vector[:] = np.sqrt(np.einsum("pr,pg,pb->rgb", red, green, blue).ravel() / len(red))
    return vectors


def to_jpeg(crop: Array) -> bytes:
    return cv2.imencode(".jpg", crop[..., ::-1] if crop.ndim == 3 else crop, _JPEG)[1].tobytes()
