"""Targets as GeoJSON and CSV."""

import csv
import io
import json
from datetime import datetime, timezone
from typing import Any

from uav_core.poses import NS
from uav_core.targets import Target

_CSV_COLUMNS = [
    "id",
    "status",
    "class",
    "confidence",
    "latitude",
    "longitude",
    "sigma_m",
    "sar_id",
    "seen_by",
    "last_seen",
    "moving",
    "note",
    "mot_id",
    "speed_m_s",
    "heading_deg",
]
_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def to_utc(stamp_ns: int) -> datetime:
    return datetime.fromtimestamp(stamp_ns // NS, timezone.utc)


def note(target: Target, sar_time: datetime | None) -> str:
    """The status in words. A vehicle may have left or be under a tree, so no cue is called a false alarm."""
    seen = to_utc(target.looked_ns or target.last_seen_ns or 0)
    sar = "listed by SAR"
    if sar_time:
        sar_time = sar_time.astimezone(timezone.utc) if sar_time.tzinfo else sar_time
        sar = f"SAR at {sar_time:%H:%M}" + ("" if sar_time.date() == seen.date() else f" on {sar_time:%Y-%m-%d}")
    doing = "seen"
    if target.moving and target.heading_deg is not None and target.speed_m_s:
        doing = f"driving {_COMPASS[round(target.heading_deg / 45) % 8]} at {target.speed_m_s * 3.6:.0f} km/h"
    return {
        "confirmed": f"{doing} at {seen:%H:%M} UTC; {sar}",
        "uav_only": f"{doing} at {seen:%H:%M} UTC",
        "sar_rejected": f"not seen at {seen:%H:%M} UTC; {sar}",
        "sar_unseen": f"not checked yet; {sar}",
    }[target.status]


def properties(target: Target, sar_time: datetime | None) -> dict[str, Any]:
    return {
        "id": target.id,
        "status": target.status,
        "class": target.label,
        "confidence": _rounded(target.confidence, 3),
        "sigma_m": round(target.sigma_m, 2) if target.is_placed else None,
        "sar_id": target.sar_id,
        "seen_by": list(target.seen_by),
        "last_seen": None if target.last_seen_ns is None else round(target.last_seen_ns / NS, 3),
        "moving": target.moving if target.is_placed else None,
        "note": note(target, sar_time),
        "mot_id": target.number,
        "speed_m_s": _rounded(target.speed_m_s, 1),
        "heading_deg": None if target.heading_deg is None else round(target.heading_deg) % 360,
    }


def _rounded(value: float | None, digits: int) -> float | None:
    return None if value is None else round(value, digits)


def to_geojson(targets: list[Target], sar_time: datetime | None = None) -> str:
    """One feature per line."""
    features = (
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [round(target.longitude, 8), round(target.latitude, 8)]}
            if target.is_placed
            else None,
            "properties": properties(target, sar_time),
        }
        for target in targets
    )
    lines = ",\n".join(json.dumps(feature, ensure_ascii=False, allow_nan=False) for feature in features)
    return f'{{"type": "FeatureCollection", "features": [\n{lines}\n]}}\n'


def to_csv(targets: list[Target], sar_time: datetime | None = None) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, _CSV_COLUMNS)
    writer.writeheader()
    for target in targets:
        row = properties(target, sar_time) | {"seen_by": " ".join(target.seen_by)}
        row = {
            name: f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
            for name, cell in row.items()
        }
        place = {
            "latitude": f"{target.latitude:.8f}",
            "longitude": f"{target.longitude:.8f}",
            "moving": str(target.moving).lower(),
        }
        writer.writerow(row | place if target.is_placed else row)
    return text.getvalue()
