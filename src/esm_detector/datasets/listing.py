"""What every layout's reader gives, and how picture files are found."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from uav_core.pictures import BANDS, PICTURE_SUFFIXES, Band

WHOLE = "all"  # the only part of a folder that is not split
BAND_FOLDERS: dict[str, Band] = {"rgb": "rgb", "visible": "rgb", "ir": "ir", "infrared": "ir", "thermal": "ir"}
PICTURE_FOLDERS = ("images", *BAND_FOLDERS)
_BAND_ENDINGS: dict[str, Band] = {"_co": "rgb", "_rgb": "rgb", "_ir": "ir"}


@dataclass(frozen=True)
class Listed:
    """One picture and its labels, as a layout has them."""

    file: Path
    objects: list[tuple[str, list[float]]] = field(default_factory=list)  # name; left, top, right and bottom
    in_shares: bool = False  # of the picture's sides, not in pixels
    size: tuple[int, int] | None = None  # of the picture that was labelled, if the layout says
    metres_per_pixel: float | None = None


Parts = dict[str, Callable[[], Iterable[Listed]]]


def part_name(text: str) -> str | None:
    """`train`, `val` or `test` from such names as `instances_val2017` and `valid`."""
    match = re.search(r"(?<![a-z])(train|val|test)(?:ing|id|idation)?(?![a-z])", text.lower())
    return match and match[1]


def pictures_in(folder: Path) -> list[Path]:
    """Those in its subfolders too, without hidden ones such as the `._` files that macOS leaves."""
    return sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in PICTURE_SUFFIXES
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )


def picture_named(folder: Path, stem: str) -> Path | None:
    files = (folder / (stem + suffix) for each in PICTURE_SUFFIXES for suffix in (each, each.upper()))
    return next((file for file in files if file.is_file()), None)


def shot_name(file: Path) -> str:
    """What the two bands' files have in common."""
    return next((file.stem.removesuffix(end) for end in _BAND_ENDINGS if file.stem.endswith(end)), file.stem)


def band_of_ending(file: Path) -> Band | None:
    return _BAND_ENDINGS.get(file.stem.removeprefix(shot_name(file)))


def swap_folder(file: Path, root: Path, name: str) -> Path | None:
    """The file's folder, with its last `images`, `rgb` or `ir` below `root` replaced by `name`."""
    for folder in file.parents:
        if folder == root:
            break
        if folder.name.lower() in PICTURE_FOLDERS:
            return folder.with_name(name) / file.parent.relative_to(folder)
    return None


def band_files(file: Path, root: Path) -> dict[Band, Path]:
    """A picture and its twin, by their folders (`rgb`, `ir`) or endings (`_co`, `_ir`). Empty if neither tells."""
    name = shot_name(file)
    folders = [(band, folder) for each, band in BAND_FOLDERS.items() if (folder := swap_folder(file, root, each))]
    places = [(band, folder, file.stem) for band, folder in folders if folder.is_dir()]
    if band_of_ending(file):
        for end, band in _BAND_ENDINGS.items():
            places += [(band, folder, name + end) for folder in (file.parent, *(f for b, f in folders if b == band))]
    found = {band: twin for band, folder, stem in places if (twin := picture_named(folder, stem))}
    if not found:
        return {}
    own = next((band for band, folder, stem in reversed(places) if folder == file.parent and stem == file.stem), "rgb")
    return {band: file if band == own else found[band] for band in BANDS if band == own or band in found}
