"""MOTChallenge files of several cameras to the same files with shared ids."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from uav_association.unposed.boxes import NO_ID, Boxes
from uav_association.unposed.matching import share_ids
from uav_association.unposed.tracks import find_tracks
from uav_cli import terminal
from uav_core.errors import InputError
from uav_core.files import check_writable, staged
from uav_core.settings import TrackerSettings
from uav_report.mot_files import read_mot


def match_files(paths: Sequence[Path], frames_per_s: float, out: Path) -> None:
    names = _names(paths)
    if clash := {(out / name).resolve() for name in names} & {path.resolve() for path in paths}:
        raise InputError(f"--out would overwrite {min(clash)}. Choose another folder.")
    check_writable(out)
    files = list(map(read_mot, paths))
    shared = share_ids([_with_tracks(file.boxes, frames_per_s) for file in files])
    with staged(out) as folder:
        for name, file, ids in zip(names, files, shared, strict=True):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(file.with_ids(ids, name.name))
    own = [set(ids.tolist()) - {NO_ID} for ids in shared]
    for name, seen in zip(names, own, strict=True):
        common = seen & set().union(*(others for others in own if others is not seen))
        terminal.out.print(f"{out / name}: {len(seen)} objects, {len(common)} of them shared with another camera")
        if not common and len(own) > 1:
            terminal.warn(f"{name} has no pattern in common with another file, so its ids are its own.")


def _names(paths: Sequence[Path]) -> list[Path]:
    """Files of one name, such as `gt.txt`, keep the folders that tell them apart."""
    whole = [path.resolve() for path in paths]
    if len(set(whole)) < len(whole):
        raise InputError("A file is given twice.")
    if len({path.name for path in paths}) == len(paths):
        return [Path(path.name) for path in paths]
    return [path.relative_to(os.path.commonpath(whole)) for path in whole]


def _with_tracks(boxes: Boxes, frames_per_s: float) -> Boxes:
    """A file of detections, whose ids are all -1, is tracked first."""
    timed = replace(boxes, time_s=boxes.time_s / frames_per_s)
    if not len(boxes) or (boxes.id != NO_ID).any():
        return timed
    frames_s = np.arange(boxes.time_s.min(), boxes.time_s.max() + 1) / frames_per_s
    return replace(timed, id=find_tracks(timed, frames_s, TrackerSettings()))
