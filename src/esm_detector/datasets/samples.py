"""A source's labelled pictures, whatever its layout. Pixels stay on the disk until they are asked for."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from esm_detector.datasets import coco, vedai, voc, yolo
from esm_detector.datasets.listing import WHOLE, Listed, Parts, band_files, pictures_in, shot_name
from esm_detector.datasets.source import Source
from esm_detector.scaling import CAR_LENGTH_M, resize, zoomed_size
from esm_detector.tiling import tiles
from uav_core.arrays import Array, objects
from uav_core.errors import InputError
from uav_core.pictures import Band, read_bands, read_picture

log = logging.getLogger(__name__)
ANY_CLASS, IGNORED = -1, -2
_SPECIAL = {"any": ANY_CLASS, "ignore": IGNORED}
_USUAL_NAMES = {"dontcare": "ignore", "ignored regions": "ignore"}
_PEOPLE = {"person", "people", "pedestrian", "human"}
_LENGTHS_M = {"truck": 8.0, "bus": 11.0, "bicycle": 1.8, "motorcycle": 2.1, "motor": 2.1}  # others are taken for cars
_SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations


@dataclass(frozen=True)
class Sample:
    name: str
    files: dict[Band, Path]
    size: Array  # width and height
    corners: Array  # (N, 4) left, top, right and bottom in pixels
    labels: Array  # (N,) names, `any` or `ignore`
    metres_per_pixel: float = np.nan

    def read(self) -> dict[Band, Array]:
        return read_bands(self.files)

    def first_tile(self, size: tuple[int, int] | None = None) -> dict[str, Array]:
        """The network's first input from this sample, whose scale must be known."""
        zoomed = zoomed_size(self.size.tolist(), self.metres_per_pixel)
        return next(tiles(zoomed, size)).inputs({band: resize(each, zoomed) for band, each in self.read().items()})

    def matches(self, patterns: Sequence[str]) -> bool:
        return _matches(self.name, patterns)

    def indices(self, classes: Sequence[str]) -> Array:
        """Each label's place among the classes, ANY_CLASS or IGNORED."""
        return np.array([_SPECIAL.get(label) or classes.index(label) for label in self.labels], int)


class Folder:
    def __init__(self, source: Source, data: Path) -> None:
        self.root, self._source = data / source.folder, source
        if not self.root.is_dir():
            raise InputError(f"There is no folder {self.root}.")
        self.parts = self._find_parts()
        self._names = _USUAL_NAMES | {theirs.lower(): ours.lower() for theirs, ours in source.labels.items()}

    def read(self, part: str) -> list[Sample]:
        """A folder that is not split stands for any part."""
        if part not in self.parts and WHOLE not in self.parts:
            raise InputError(f"{self.root} has no part '{part}', only {', '.join(sorted(self.parts))}.")
        samples: dict[Path, Sample] = {}
        band = self._source.band
        for listed in self.parts.get(part, self.parts.get(WHOLE, list))():
            name = shot_name(listed.file)
            if _matches(name, self._source.include) and not _matches(name, self._source.exclude):
                if not (files := band_files(listed.file, self.root)):
                    band = band or _guess_band(listed.file)
                    files = {band: listed.file}
                if listed.objects or min(files.values()) not in samples:  # a layout may list both bands' files
                    samples[min(files.values())] = self._sample(name, files, listed)
        if not samples:
            raise InputError(f"{self.root} has no picture to read in its part '{part}'.")
        return list(samples.values())

    def read_fold_test(self) -> list[Sample]:
        if not vedai.parts(self.root, self._source.fold):
            raise InputError(f"Folds are VEDAI's, but {self.root} has no Vehicules1024 and Annotations1024.")
        return self.read("test")

    def _find_parts(self) -> Parts:
        root, layout = self.root, self._source.layout
        if layout == "empty":
            return {WHOLE: lambda: map(Listed, pictures_in(root))}
        readers = {
            "vedai": lambda root: vedai.parts(root, self._source.fold),
            "voc": voc.parts,
            "yolo": yolo.parts,
            "coco": coco.parts,
        }
        for name, find in readers.items():
            if layout in (None, name) and (parts := find(root)):
                return parts
        raise InputError(
            f"{root} has no {layout + ' ' if layout else ''}labels that can be read. VEDAI needs Vehicules1024 and "
            "Annotations1024, VOC needs XML files, YOLO needs data.yaml or classes.txt, and COCO needs a JSON file."
        )

    def _sample(self, name: str, files: dict[Band, Path], listed: Listed) -> Sample:
        sizes = {file: _picture_size(file) for file in files.values()}
        size = sizes[listed.file]
        if len(set(sizes.values())) > 1:
            raise InputError(f"The two bands must be aligned and of one size: {' and '.join(map(str, sizes))} are not.")
        if listed.size not in (None, size):
            raise InputError(
                f"{listed.file} is {size} pixels, but its labels were drawn on a picture of {listed.size}."
            )
        corners = np.reshape([box for _, box in listed.objects], (-1, 4)) * (size * 2 if listed.in_shares else 1.0)
        if not np.isfinite(corners).all():
            raise InputError(f"A label of {listed.file} is not a number.")
        corners = np.clip(np.sort(corners.reshape(-1, 2, 2), axis=1), 0, size).reshape(-1, 4)
        labels = objects(self._names.get(key := label.strip().lower(), key) for label, _ in listed.objects)
        real = (corners[:, 2:] > corners[:, :2]).all(axis=1)
        scale = self._source.metres_per_pixel or listed.metres_per_pixel or np.nan
        return Sample(name, files, np.array(size), corners[real], labels[real], scale)


def classes_in(samples: list[Sample]) -> list[str]:
    """The commonest first. People are left out: this is a detector of vehicles."""
    counts = Counter(label for sample in samples for label in sample.labels)
    return [name for name, _ in counts.most_common() if name not in _SPECIAL and name not in _PEOPLE]


def keep_classes(samples: list[Sample], classes: Sequence[str]) -> list[Sample]:
    """Objects of other classes become background."""
    wanted = [*classes, *_SPECIAL]
    if others := Counter(label for sample in samples for label in sample.labels if label not in wanted):
        log.info("Counted as background: %s.", ", ".join(f"{count} {name}" for name, count in others.most_common()))
    kept = [np.array([label in wanted for label in sample.labels], bool) for sample in samples]
    return [replace(s, corners=s.corners[rows], labels=s.labels[rows]) for s, rows in zip(samples, kept, strict=True)]


def with_scales(samples: list[Sample]) -> list[Sample]:
    """Guess each unknown scale from the vehicles in the picture or, if it has none, from the other pictures."""
    scales = np.array([s.metres_per_pixel if s.metres_per_pixel > 0 else _scale_of_labels(s) for s in samples])
    if np.isnan(scales).all():
        raise InputError(
            f"No picture like {min(samples[0].files.values())} has a label of the classes to train. "
            "Map the names with --label THEIRS=OURS or, for pictures without vehicles, set metres_per_pixel."
        )
    scales = np.nan_to_num(scales, nan=np.nanmedian(scales))
    return [replace(sample, metres_per_pixel=scale) for sample, scale in zip(samples, scales.tolist(), strict=True)]


def _scale_of_labels(sample: Sample) -> float:
    known = sample.labels != "ignore"
    lengths_px = (sample.corners[known, 2:] - sample.corners[known, :2]).max(axis=1)
    lengths_m = np.array([_LENGTHS_M.get(label, CAR_LENGTH_M) for label in sample.labels[known]])
    return float(np.median(lengths_m / lengths_px)) if known.any() else np.nan


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def _picture_size(file: Path) -> tuple[int, int]:
    try:
        with Image.open(file) as picture:
            sideways = picture.format != "PNG" and picture.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
            return picture.size[::-1] if sideways else picture.size
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read {file}: {getattr(error, 'strerror', None) or error}.") from error


def _guess_band(file: Path) -> Band:
    band: Band = "ir" if np.ptp(read_picture(file, "rgb")[::8, ::8], axis=2).mean() < 1 else "rgb"
    log.info("%s is %s, so such pictures are read as %s.", file.name, "grey" if band == "ir" else "in colour", band)
    return band
