"""A frame's boxes, put on the ground."""

from dataclasses import dataclass

import numpy as np

from uav_association.assignment import as_complex
from uav_core.arrays import Array, Table
from uav_core.camera import View
from uav_core.detections import Detections

_BOX_NOISE_PX = 1.5
_BOX_NOISE_SHARE = 0.04  # of the box's longer side
_POSE_JITTER_RAD = 0.002
_CUT_NOISE_SHARE = 0.22  # the centre of a box that the picture's edge cuts is not the vehicle's
_EDGE_PX = 2.0


@dataclass
class Measurements(Table):
    box: Array  # the row in the frame's detections
    pixel: Array  # complex
    z: Array  # complex, on the ground
    var: Array
    m_per_px: Array
    whole: Array  # clear of the picture's edge


def measure(detections: Detections, view: View) -> Measurements:
    """Boxes near or above the horizon are left out."""
    centres, low, sides = detections.centres, detections.boxes[:, :2], detections.boxes[:, 2:]
    ground = view.to_ground(centres)
    z, m_per_px = as_complex(ground), view.metres_per_pixel(ground)
    margins = np.minimum(low, [view.camera.width, view.camera.height] - low - sides)
    whole = margins.min(axis=1) > _EDGE_PX
    box_px = sides.max(axis=1) * np.where(whole, _BOX_NOISE_SHARE, _CUT_NOISE_SHARE)
    pixel_var = _BOX_NOISE_PX**2 + box_px**2 + (_POSE_JITTER_RAD * view.camera.matrix[0, 0]) ** 2
    stretch = np.maximum(m_per_px * view.camera.matrix[0, 0] / view.position[2], 1)  # a slanted view draws errors out
    found = Measurements(np.arange(len(z)), as_complex(centres), z, pixel_var * m_per_px**2 * stretch, m_per_px, whole)
    grounded = np.isfinite(m_per_px)
    return found if grounded.all() else found[grounded]
