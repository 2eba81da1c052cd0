"""`match` on MDMT's labels, with each view's ids shuffled:  python benchmarks/mdmt.py FOLDER

FOLDER holds SCENE-1.txt.gz and SCENE-2.txt.gz, whose true ids are shared between the two views.
"""

import sys
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from uav_association.unposed.boxes import NO_KIND
from uav_association.unposed.matching import share_ids
from uav_report.mot_files import read_mot


def pairs_by_frame(views, ids):
    """The true ids of the boxes that have one id in both views."""
    one, two = (
        {(t, shared): true for t, shared, true in zip(v.time_s, own, v.id, strict=True)}
        for v, own in zip(views, ids, strict=True)
    )
    pairs = defaultdict(set)
    for key in one.keys() & two.keys():
        pairs[key[0]].add((one[key], two[key]))
    return pairs


def measure(views, shared):
    """F1 of the pairs of all frames, and MDA: the mean over frames of right / (true + false + missed)."""
    true, found = pairs_by_frame(views, [view.id for view in views]), pairs_by_frame(views, shared)
    right, due, given = np.array([(len(true[t] & found[t]), len(true[t]), len(found[t])) for t in {*true, *found}]).T
    return 2 * right.sum() / (due + given).sum(), np.mean(right / (due + (given - right) + (due - right)))


def main(folder):
    rng, figures = np.random.default_rng(0), []
    for first in sorted(folder.glob("*-1.txt*")):
        views = [read_mot(file).boxes for file in (first, first.with_name(first.name.replace("-1.", "-2.")))]
        given = [replace(v, time_s=v.time_s / 30, id=rng.permutation(v.id.max() + 1)[v.id]) for v in views]
        start_s = time.process_time()
        shared = share_ids(given)
        seconds = time.process_time() - start_s
        classless = share_ids([replace(view, kind=np.full(len(view), NO_KIND)) for view in given])
        figures.append([*measure(views, shared), measure(views, classless)[0], seconds])
        print(
            first.name.split("-")[0], "F1 {:.3f}, MDA {:.3f}, F1 without classes {:.3f}, {:.1f} s".format(*figures[-1])
        )
    print("mean: F1 {:.3f}, MDA {:.3f}, F1 without classes {:.3f}, {:.1f} s".format(*np.mean(figures, axis=0)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
