"""Cue lists from CSV and GeoJSON files."""

import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import shapely
from shapely.geometry import shape

from uav_core.cues import MAX_CUES, Cues
from uav_core.errors import InputError
from uav_core.files import read_text

# Column names without case, spaces, punctuation or a unit. Earlier ones win.
_LATITUDE = ("latitude", "lat", "y")
_LONGITUDE = ("longitude", "lon", "long", "lng", "x")
_ID = ("id", "sarid", "cueid", "cue", "targetid", "detectionid", "name", "fid")
_UNITS = re.compile(r"\(.*\)|\[.*\]|[_ ](deg|degrees|dd|wgs ?84)\s*$")
_TITLE_ROWS = 30
_DEGREES = re.compile(r"([NSEW])?\s*([+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?)\s*°?\s*([NSEW])?", re.IGNORECASE)
_Cue = tuple[str, float, float]  # its id, which may be empty, and its latitude and longitude


def read_cues(path: Path) -> Cues:
    if path.suffix.lower() in (".tif", ".tiff", ".xlsx", ".xls", ".kml", ".kmz", ".shp"):
        raise InputError(f"{path} is not a cue list. Give a CSV or GeoJSON file.")
    text = read_text(path)
    is_json = path.suffix.lower() in (".json", ".geojson") or text.lstrip().startswith("{")
    try:
        cues = list(_from_geojson(text) if is_json else _from_csv(text))
        ids = _name([cue[0] for cue in cues])
    except InputError as error:
        raise InputError(f"Cannot use the cue list {path}: {error}.") from error
    return Cues.of(ids, [cue[1] for cue in cues], [cue[2] for cue in cues])


def _name(ids: list[str]) -> list[str]:
    """A cue without an id gets its place in the list."""
    counts = Counter(ids)
    if repeated := [cue for cue, count in counts.items() if cue and count > 1]:
        raise InputError(f"the id '{repeated[0]}' is used {counts[repeated[0]]} times; each cue needs its own")
    return [cue or (f"#{number}" if str(number) in counts else str(number)) for number, cue in enumerate(ids, 1)]


def _check_count(count: int) -> None:
    if count > MAX_CUES:
        raise InputError(f"it has more than the limit of {MAX_CUES:,} cues")


def _checked(cue: str, latitude: float, longitude: float, place: str) -> _Cue:
    if abs(latitude) <= 90 and -180 <= longitude <= 360:
        return cue, latitude, longitude
    if not math.isfinite(latitude + longitude):
        raise InputError(f"{place} has a coordinate that is not a number")
    hint = (
        "latitude and longitude seem swapped"
        if abs(longitude) <= 90 and abs(latitude) <= 180
        else "give WGS 84 degrees, not projected metres"
    )
    raise InputError(f"{place} has latitude {latitude:g} and longitude {longitude:g}; {hint}")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", _UNITS.sub("", name.lower()))


def _find(names: list[str], aliases: tuple[str, ...]) -> int | None:
    alias = next((alias for alias in aliases if alias in names), None)
    if alias and names.count(alias) > 1:
        raise InputError(f"two columns are named '{alias}'")
    return names.index(alias) if alias else None


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The header's index, the delimiter and the column names."""
    for index, line in enumerate(lines[:_TITLE_ROWS]):
        for delimiter in ",;\t| ":
            names = [_plain(name) for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
            if set(names) & set(_LATITUDE) and set(names) & set(_LONGITUDE) and (delimiter != " " or len(names) <= 4):
                return index, delimiter, names
    first = next(line for line in lines if line.strip()).strip()[:80]
    raise InputError(
        f"no row names a latitude and a longitude column, as 'id,latitude,longitude' does; it begins '{first}'"
    )


def _from_csv(text: str) -> Iterator[_Cue]:
    if not text.strip():
        return
    lines = io.StringIO(text).readlines()
    _check_count(len(lines) - _TITLE_ROWS)
    try:
        start, delimiter, names = _find_header(lines)
        latitude, longitude, cue = (_find(names, aliases) for aliases in (_LATITUDE, _LONGITUDE, _ID))
        assert latitude is not None
        assert longitude is not None
        reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
        for row in reader:
            cells, place = [cell.strip() for cell in row], f"line {start + 1 + reader.line_num}"
            if any(cells[len(names) :]):
                raise InputError(
                    f"{place} has more values than the header has names; with decimal commas, separate by ';'"
                )
            cells += [""] * (len(names) - len(cells))
            is_comment = cells[0].startswith("#") and not _DEGREES.fullmatch(cells[latitude])
            if any(cells) and not is_comment and _plain(cells[latitude]) not in _LATITUDE:
                degrees = (
                    _degrees(cells[latitude], "latitude", "NS", place),
                    _degrees(cells[longitude], "longitude", "EW", place),
                )
                yield _checked("" if cue is None else cells[cue], *degrees, place)
    except csv.Error as error:
        raise InputError(f"it is not well-formed CSV ({error})") from error


def _degrees(cell: str, name: str, hemispheres: str, place: str) -> float:
    match = _DEGREES.fullmatch(cell.replace("\N{MINUS SIGN}", "-"))
    letters = ((match[1] or "") + (match[3] or "")).upper() if match else ""
    if not match or letters not in ("", *hemispheres) or (letters and match[2].startswith("-")):
        raise InputError(f"{place} has the {name} '{cell}', which is not a number of decimal degrees")
    return float(match[2].replace(",", ".")) * (-1 if letters == hemispheres[1] else 1)


def _from_geojson(text: str) -> Iterator[_Cue]:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON ({error})") from error
    features = (
        ([content] if content.get("type") == "Feature" else content.get("features"))
        if isinstance(content, dict)
        else None
    )
    if not isinstance(features, list):
        raise InputError("it is not a GeoJSON FeatureCollection")
    if content.get("crs") and not re.search("CRS84|4326|4979", crs := json.dumps(content["crs"])):
        raise InputError(f"its coordinates are in {crs}; export it in WGS 84 (EPSG:4326)")
    _check_count(len(features))
    for number, feature in enumerate(features, 1):
        try:
            longitude, latitude = _centre(feature["geometry"])
            properties = {_plain(key): value for key, value in (feature.get("properties") or {}).items()}
        except (AttributeError, LookupError, TypeError, ValueError, shapely.errors.ShapelyError) as error:
            raise InputError(f"feature {number} is not one point or polygon with numeric coordinates") from error
        choices = [properties.get("id"), feature.get("id"), *map(properties.get, _ID)]
        yield _checked(
            next((str(cue).strip() for cue in choices if cue is not None), ""), latitude, longitude, f"feature {number}"
        )


def _centre(geometry: dict[str, Any]) -> tuple[float, float]:
    if geometry["type"] == "Point":
        return float(geometry["coordinates"][0]), float(geometry["coordinates"][1])
    (part,) = shapely.get_parts(shape(geometry))
    return part.centroid.x, part.centroid.y
