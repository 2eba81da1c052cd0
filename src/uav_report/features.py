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
]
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
    return {
        "confirmed": f"seen at {seen:%H:%M} UTC; {sar}",
        "uav_only": f"{'driving' if target.moving else 'seen'} at {seen:%H:%M} UTC",
        "sar_rejected": f"not seen at {seen:%H:%M} UTC; {sar}",
        "sar_unseen": f"not checked yet; {sar}",
    }[target.status]


def properties(target: Target, sar_time: datetime | None) -> dict[str, Any]:
    return {
        "id": target.id,
        "status": target.status,
        "class": target.label,
        "confidence": None if target.confidence is None else round(target.confidence, 3),
        "sigma_m": round(target.sigma_m, 2),
        "sar_id": target.sar_id,
        "seen_by": list(target.seen_by),
        "last_seen": None if target.last_seen_ns is None else round(target.last_seen_ns / NS, 3),
        "moving": target.moving,
        "note": note(target, sar_time),
        "mot_id": target.number,
    }


def to_geojson(targets: list[Target], sar_time: datetime | None = None) -> str:
    """One feature per line."""
    features = (
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [round(target.longitude, 8), round(target.latitude, 8)]},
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
        row = properties(target, sar_time) | {"seen_by": " ".join(target.seen_by), "moving": str(target.moving).lower()}
        row = {
            name: f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
            for name, cell in row.items()
        }
        writer.writerow(row | {"latitude": f"{target.latitude:.8f}", "longitude": f"{target.longitude:.8f}"})
    return text.getvalue()
