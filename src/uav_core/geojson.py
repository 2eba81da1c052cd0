"""GeoJSON as text, one feature to a line. It is put together from strings, since a wide SAR pass has 100,000 points."""

import json
from collections.abc import Iterable, Mapping


def point(latitude: float, longitude: float, properties: str) -> str:
    """`properties` is JSON already. With a latitude of NaN there is no geometry."""
    if latitude != latitude:
        return f'{{"type": "Feature", "geometry": null, "properties": {properties}}}'
    return (
        f'{{"type": "Feature", "geometry": {{"type": "Point", "coordinates": [{longitude:.8f}, {latitude:.8f}]}}, '
        f'"properties": {properties}}}'
    )


def collection(features: Iterable[str], members: Mapping[str, object] | None = None) -> str:
    head, lines = json.dumps({"type": "FeatureCollection", **(members or {})})[:-1], ",\n".join(features)
    return f'{head}, "features": [\n{lines}\n]}}\n'
