"""Labelled pictures from folders in the YOLO and VOC layouts."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from esm_detector.training.recipe import Source
from uav_core.arrays import Array
from uav_core.errors import InputError
from uav_core.files import read_text
from uav_core.pictures import BANDS, PICTURE_SUFFIXES, Band, read_picture

ANY_CLASS, IGNORED = -1, -2
_Labels = list[tuple[str, list[float]]]  # each object's name and its corners as shares of the picture


@dataclass
class Sample:
    name: str
    bands: dict[Band, Array]
    corners: Array  # (N, 4) left, top, right and bottom in pixels
    classes: Array  # (N,) index, ANY_CLASS or IGNORED
    vehicle_px: float = np.nan  # the usual length of a vehicle in this picture

    @property
    def size(self) -> Array:
        """Width and height."""
        return np.array(next(iter(self.bands.values())).shape[1::-1])

    def matches(self, patterns: list[str]) -> bool:
        return _matches(self.name, patterns)


def read_source(source: Source, data: Path, classes: list[str]) -> list[Sample]:
    folder = data / source.folder
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    indices = {name: index for index, name in enumerate(classes)} | {"any": ANY_CLASS, "ignore": IGNORED}
    if unknown := set(source.labels.values()) - set(indices):
        raise InputError(
            f"The labels of {source.folder} are mapped to {sorted(unknown)}, which are not among {list(indices)}."
        )
    indices |= {theirs: indices[ours] for theirs, ours in source.labels.items()}
    samples = []
    for name, files, labels in (_voc if source.layout == "voc" else _yolo)(folder, source):
        bands = {band: read_picture(file, band) for band, file in files.items()}
        sizes = {picture.shape[1::-1] for picture in bands.values()}
        if len(sizes) > 1:
            raise InputError(f"The two bands of {name} in {folder} differ in size.")
        known = [(indices[label], box) for label, box in labels if label in indices]
        corners = np.reshape([box for _, box in known], (-1, 4)) * (sizes.pop() * 2)
        samples.append(Sample(name, bands, corners, np.array([index for index, _ in known], int)))
    _measure_vehicles(samples, folder)
    return samples


def _matches(name: str, patterns: list[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def _pictures(folder: Path) -> dict[str, Path]:
    return {file.stem: file for file in sorted(folder.glob("*")) if file.suffix.lower() in PICTURE_SUFFIXES}


def _yolo(folder: Path, source: Source) -> Iterator[tuple[str, dict[Band, Path], _Labels]]:
    names_file = next(iter([*folder.glob("classes.txt"), *folder.glob("*.names")]), folder / "classes.txt")
    names = [line.strip() for line in read_text(names_file).splitlines()]
    by_band = {band: _pictures(folder / band) for band in BANDS if (folder / band).is_dir()}
    by_band = by_band or {source.band: _pictures(folder / "images") or _pictures(folder)}
    labels_folder = folder / "labels" if (folder / "labels").is_dir() else folder
    for name in sorted({name for files in by_band.values() for name in files}):
        if _matches(name, source.exclude):
            continue
        file, labels = labels_folder / f"{name}.txt", []
        for line in filter(str.strip, read_text(file).splitlines() if file.exists() else []):
            try:
                index, x, y, width, height = map(float, line.split())
                labels.append((names[int(index)], [x - width / 2, y - height / 2, x + width / 2, y + height / 2]))
            except (ValueError, IndexError) as error:
                raise InputError(
                    f"{file}: '{line}' is not 'class x y width height' with a class of {names_file.name}."
                ) from error
        yield name, {band: files[name] for band, files in by_band.items() if name in files}, labels


def _voc(folder: Path, source: Source) -> Iterator[tuple[str, dict[Band, Path], _Labels]]:
    pictures = _pictures(folder / "JPEGImages")
    for name in read_text(folder / "ImageSets" / "Main" / f"{source.split}.txt").split():
        if _matches(name, source.exclude):
            continue
        if name not in pictures:
            raise InputError(f"{folder / 'JPEGImages'} has no picture named {name}.")
        file = folder / "Annotations" / f"{name}.xml"
        try:
            root = ElementTree.fromstring(read_text(file))
            size = [float(root.findtext(f"size/{side}", "")) for side in ("width", "height") * 2]
            labels = [
                (
                    item.findtext("name", ""),
                    [
                        float(item.findtext(f"bndbox/{edge}", "")) / side
                        for edge, side in zip(("xmin", "ymin", "xmax", "ymax"), size, strict=True)
                    ],
                )
                for item in root.iter("object")
            ]
        except (ElementTree.ParseError, ValueError, ZeroDivisionError) as error:
            raise InputError(f"{file} is not a VOC annotation: {error}.") from error
        yield name, {source.band: pictures[name]}, labels


def _measure_vehicles(samples: list[Sample], folder: Path) -> None:
    """A picture with no vehicle gets the source's usual length."""
    for sample in samples:
        corners = sample.corners[sample.classes != IGNORED]
        if len(corners):
            sample.vehicle_px = float(np.median((corners[:, 2:] - corners[:, :2]).max(axis=1)))
    known = [sample.vehicle_px for sample in samples if sample.vehicle_px > 0]
    if not known:
        raise InputError(
            f"{folder} has no picture with a label that is one of the recipe's classes. Map its names in 'labels'."
        )
    usual = float(np.median(known))
    for sample in samples:
        sample.vehicle_px = sample.vehicle_px if sample.vehicle_px > 0 else usual
