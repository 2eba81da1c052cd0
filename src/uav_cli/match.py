"""MOTChallenge files of several cameras to the same files with shared ids."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np

from uav_association.unposed.boxes import NO_ID, Boxes
from uav_association.unposed.matching import share_ids
from uav_association.unposed.tracks import find_tracks
from uav_cli import terminal
from uav_core.arrays import Array
from uav_core.errors import InputError
from uav_core.files import check_writable, staged
from uav_core.settings import TrackerSettings
from uav_report.mot_files import read_mot


def match_files(paths: Sequence[Path], frames_per_s: Sequence[float], starts_s: Sequence[float], out: Path) -> None:
    """`frames_per_s` and `starts_s` each have one value for all files, or one for each."""
    if not {len(frames_per_s), len(starts_s)} <= {1, len(paths)} or not np.isfinite([*frames_per_s, *starts_s]).all():
        raise InputError(f"Give --fps and --start one number for all {len(paths)} files, or one for each in turn.")
    names = _names(paths)
    if clash := {(out / name).resolve() for name in names} & {path.resolve() for path in paths}:
        raise InputError(f"--out would overwrite {min(clash)}. Choose another folder.")
    check_writable(out)
    files = list(map(read_mot, paths))
    clocks = zip(files, cycle(frames_per_s), cycle(starts_s))
    timed = [replace(file.boxes, time_s=start_s + (file.boxes.time_s - 1) / rate) for file, rate, start_s in clocks]
    shared = share_ids([replace(boxes, id=_track_ids(boxes)) for boxes in timed])
    with staged(out) as folder:
        for name, file, ids in zip(names, files, shared, strict=True):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(file.with_ids(ids, name.name))
    own = [set(ids.tolist()) - {NO_ID} for ids in shared]
    for name, seen in zip(names, own, strict=True):
        common = seen & set().union(*(others for others in own if others is not seen))
        terminal.out.print(f"{out / name}: {len(seen)} objects, {len(common)} of them shared with another camera")
        if not common and len(own) > 1:
            terminal.warn(
                f"{name} has no pattern in common with another file, so its ids are its own. If they show the same "
                "ground, check that equal frame numbers are equal times, or give each file its --start and --fps."
            )


def _names(paths: Sequence[Path]) -> list[Path]:
    """Files of one name, such as `gt.txt`, keep the folders that tell them apart."""
    whole = [path.resolve() for path in paths]
    if len(set(whole)) < len(whole):
        raise InputError("A file is given twice.")
    if len({path.name for path in paths}) == len(paths):
        return [Path(path.name) for path in paths]
    return [path.relative_to(os.path.commonpath(whole)) for path in whole]


def _track_ids(boxes: Boxes) -> Array:
    """Detections, whose ids are all -1 or all one number, are tracked. Ids that count within each class are parted."""

    def repeats(ids: Array) -> bool:
        keys = (boxes.time_s + 1j * ids)[boxes.id != NO_ID]
        return len(np.unique(keys)) < len(keys)

    if (boxes.id == NO_ID).all() or (len(np.unique(boxes.id)) == 1 and repeats(boxes.id)):
        return find_tracks(boxes, np.unique(boxes.time_s), TrackerSettings())
    if repeats(boxes.id) and not repeats(parted := np.unique(boxes.id + 1j * boxes.kind, return_inverse=True)[1]):
        return np.where(boxes.id == NO_ID, NO_ID, parted)
    return boxes.id
