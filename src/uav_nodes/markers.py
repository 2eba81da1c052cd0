"""The map for RViz: a shape and an id for each target, and the ground that each UAV saw last."""

import numpy as np
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from uav_core.arrays import Array
from uav_core.targets import TargetMap
from uav_nodes.conversions import MAP_FRAME, header

# Shape, size in metres and colour. The colours are the report's.
_STYLES = {
    "confirmed": (Marker.SPHERE_LIST, 2.4, (0.0, 0.38, 0.66)),
    "uav_only": (Marker.CUBE_LIST, 2.0, (0.9, 0.62, 0.0)),
    "sar_rejected": (Marker.CUBE_LIST, 1.0, (0.24, 0.26, 0.3)),
    "sar_unseen": (Marker.SPHERE_LIST, 1.4, (0.64, 0.24, 0.55)),
}
_INK, _OUTLINE = (0.1, 0.14, 0.19), (0.3, 0.56, 0.79)
_MAX_LABELS = 500  # RViz slows down with more


def markers_message(result: TargetMap, stamp_ns: int) -> MarkerArray:
    markers = [Marker(header=header(stamp_ns, MAP_FRAME), action=Marker.DELETEALL)]

    def add(group: str, shape: int, size_m: float, colour: tuple[float, float, float], points: Array) -> Marker:
        marker = Marker(header=header(stamp_ns, MAP_FRAME), ns=group, id=len(markers), type=shape)
        marker.color = ColorRGBA(r=colour[0], g=colour[1], b=colour[2], a=1.0)
        marker.points = [Point(x=east, y=north) for east, north in points.tolist()]
        marker.scale.x = size_m * (shape != Marker.TEXT_VIEW_FACING)
        marker.scale.y = size_m * (shape not in (Marker.TEXT_VIEW_FACING, Marker.LINE_STRIP))
        marker.scale.z = size_m * (shape != Marker.LINE_STRIP)
        markers.append(marker)
        return marker

    if result.origin is None:
        return MarkerArray(markers=markers)
    xy = result.origin.to_local([t.latitude for t in result.targets], [t.longitude for t in result.targets])
    for status, style in _STYLES.items():
        if rows := [k for k, target in enumerate(result.targets) if target.status == status]:
            add(status, *style, xy[rows])
    for target, (east, north) in [each for each in zip(result.targets, xy.tolist(), strict=True) if each[0].is_vehicle][
        -_MAX_LABELS:
    ]:
        label = add("ids", Marker.TEXT_VIEW_FACING, 1.6, _INK, np.zeros((0, 2)))
        label.text, label.pose.position = target.id, Point(x=east, y=north + 2.5, z=2.0)
    for uav, outlines in result.footprints.items():
        if outlines:
            add(f"view of {uav}", Marker.LINE_STRIP, 0.3, _OUTLINE, np.vstack([outlines[-1], outlines[-1][:1]]))
    return MarkerArray(markers=markers)
