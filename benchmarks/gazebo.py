"""Flights in Gazebo through the live nodes, one row each:

tools/with-gazebo python benchmarks/gazebo.py OUT SEED... [night:=true] [uavs:=4] [other launch arguments]
"""

import re
import sys
from pathlib import Path

from graph import Graph

from uav_nodes.plan import plan

FIGURES = ("target_f1", "sar_f1", "cross_uav", "sar_verdicts", "class_accuracy", "error_m")


def fly(out: Path, arguments: dict[str, str]) -> dict[str, float]:
    """What the logs say at the end: the score, `speed` in times real time, `frames` and `lost`."""
    nodes = plan("sim", {"out": str(out), **arguments})
    with Graph(out) as graph:
        if any(graph.launch(nodes).values()):
            raise RuntimeError("\n".join(map(graph.log, graph.processes)))
    flown = re.search(r"(?P<speed>\S+) times real time: (?P<frames>\d+) frames, (?P<lost>\d+)", graph.log("/simulator"))
    scored = re.search("Against the truth: (.*)", graph.log("/fusion"))
    return {name: float(value) for name, value in [*flown.groupdict().items(), *map(str.split, scored[1].split(", "))]}


if __name__ == "__main__":
    given = dict(word.split(":=") for word in sys.argv[2:] if ":=" in word)
    columns = (*FIGURES, "speed", "frames", "lost")
    print("| Seed |", *(f"{name} |" for name in columns))
    for seed in (word for word in sys.argv[2:] if ":=" not in word):
        figures = fly(Path(sys.argv[1], seed).absolute(), given | {"seed": seed})
        print(f"| {seed} |", *(f"{figures[name]:g} |" for name in columns), flush=True)
