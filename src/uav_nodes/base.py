"""What every node does: settings, inputs, diagnostics, and a loop that ends cleanly."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from uav_nodes.health import Health
from uav_nodes.inputs import Input
from uav_nodes.parameters import read_settings

_IDLE_S = 0.1
_CONNECT_EVERY_S, _REPORT_EVERY_S = 0.2, 1.0
_MAX_DRAINED = 500


class PerceptionNode(Node):
    """Callbacks only take messages in. The work is done between them, so a node always works on the newest state.

    Chores run on the steady clock, so they go on while simulated time stands still. Stamps use the node's clock.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.settings = read_settings(self)
        self.health = Health(self)
        self.problems: Counter[str] = Counter()
        self.done = False
        self._inputs: list[Input] = []
        self._chores: list[list[Any]] = []  # when it is next due, its period and the function
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)
        self.every(_CONNECT_EVERY_S, self._connect)
        self.every(_REPORT_EVERY_S, lambda: self.health.report(self.waiting_for(), self.dropped(), self.problems))

    def work(self) -> bool:
        """Do one piece of work. False if there was none."""
        return False

    def finish(self) -> None:
        """Called once, at exit."""

    def waiting_for(self) -> list[str]:
        return []

    def dropped(self) -> int:
        return 0

    def listen(self, topic: str, kind: str, take: Callable[[Any], None], depth: int, raw: bool = False) -> Input:
        self._inputs.append(Input(self, topic, kind, take, depth, raw))
        return self._inputs[-1]

    def every(self, period_s: float, chore: Callable[[], object]) -> None:
        self._chores.append([0.0, period_s, chore])

    def run(self, stop: threading.Event) -> None:
        try:
            while not stop.is_set() and not self.done:
                if self.work():
                    self.drain()
                else:
                    self._spinner.spin_once(self.idle_s())
                for chore in self._chores:
                    if time.monotonic() >= chore[0]:
                        chore[2]()
                        chore[0] = time.monotonic() + chore[1]
        finally:
            self.finish()

    def idle_s(self) -> float:
        """How long the node may sleep if no message comes."""
        return _IDLE_S

    def drain(self, linger_s: float = 0.0) -> None:
        """Take the messages that have piled up, and those that come within `linger_s`."""
        end_s = time.monotonic() + linger_s
        while (left_s := end_s - time.monotonic()) > 0:
            self._spinner.spin_once(left_s)
        misses = 0
        for _ in range(_MAX_DRAINED):
            before = sum(each.count for each in self._inputs)
            self._spinner.spin_once(0)
            misses = misses + 1 if sum(each.count for each in self._inputs) == before else 0
            if misses > self.get_parameter("use_sim_time").value:  # a turn may have gone to /clock
                return

    def _connect(self) -> None:
        for each in self._inputs:
            each.connect()
