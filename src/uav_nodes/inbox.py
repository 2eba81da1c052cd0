"""Hands a node's messages to their callbacks.

rclpy's executor rebuilds its whole wait set, services and events included, for each message. At a UAV's message rates
that costs as much as the detector. This waits as `rclpy.wait_for_message` does, on the subscriptions alone.
"""

import time

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

from uav_core.poses import NS

_MAX_TAKEN = 500  # from one topic at a time, so that a flood cannot starve the node's work


class Inbox:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._size = 0

    def deliver(self, timeout_s: float) -> None:
        """Everything that has come or, if nothing has, the first that comes in time."""
        subscriptions = list(self._node.subscriptions)
        if not subscriptions:
            time.sleep(timeout_s)
            return
        if len(subscriptions) != self._size:
            self._size = len(subscriptions)
            self._wait_set = rclpy_implementation.WaitSet(self._size, 0, 0, 0, 0, 0, self._node.context.handle)
        self._wait_set.clear_entities()
        for subscription in subscriptions:
            self._wait_set.add_subscription(subscription.handle)
        self._wait_set.wait(round(timeout_s * NS))
        ready = self._wait_set.get_ready_entities("subscription")
        for subscription in subscriptions:
            for _ in range(_MAX_TAKEN if subscription.handle.pointer in ready else 0):
                if (taken := subscription.handle.take_message(subscription.msg_type, subscription.raw)) is None:
                    break
                subscription.callback(taken[0])
