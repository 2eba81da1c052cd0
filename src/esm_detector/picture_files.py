"""Which RGB and infrared files belong together."""

from dataclasses import dataclass
from pathlib import Path

from esm_detector.datasets.listing import band_of_ending, pictures_in, shot_name
from uav_core.errors import InputError
from uav_core.pictures import PICTURE_SUFFIXES, Band


@dataclass(frozen=True)
class Shot:
    name: str  # the RGB file's path inside its folder or, without one, the infrared file's
    files: dict[Band, Path]


def pair_files(rgb: Path | None, ir: Path | None) -> list[Shot]:
    """Two files are a pair. In folders, names pair up whatever their suffix and `_co`, `_rgb` or `_ir` ending."""
    given: dict[Band, Path | None] = {"rgb": rgb, "ir": ir}
    places = {band: place for band, place in given.items() if place}
    if not places:
        raise InputError("Give pictures with --rgb, --ir or both.")
    if missing := [place for place in places.values() if not place.exists()]:
        raise InputError(f"There is no file or folder {missing[0]}.")
    folders = [place.is_dir() for place in places.values()]
    if not any(folders):
        return [Shot(next(iter(places.values())).name, places)]
    if not all(folders):
        raise InputError("--rgb and --ir must both be files or both be folders.")
    shots: dict[Path, Shot] = {}
    for band, folder in places.items():
        for file in _band_files(folder, band, shared=len({place.resolve() for place in places.values()}) < len(places)):
            inside = file.relative_to(folder)
            shot = shots.setdefault(
                inside.with_name(shot_name(file)) if rgb and ir else inside, Shot(inside.as_posix(), {})
            )
            if shot.files.setdefault(band, file) != file:
                raise InputError(f"{shot.files[band]} and {file} have one name, so it is unclear which to pair.")
    if rgb and ir and all(len(shot.files) == 1 for shot in shots.values()):
        raise InputError(f"No picture in {rgb} has a namesake in {ir}. Rename them, or run each folder alone.")
    return list(shots.values())


def _band_files(folder: Path, band: Band, shared: bool) -> list[Path]:
    files = [file for file in pictures_in(folder) if not shared or (band_of_ending(file) or "rgb") == band]
    if not files:
        raise InputError(f"{folder} has no {band} picture ({', '.join(PICTURE_SUFFIXES)}).")
    return files
