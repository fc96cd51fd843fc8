"""A node's subscriptions, served without rclpy's executor, which takes 0.5 ms for each wake."""

import time
from collections.abc import Callable

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.subscription import Subscription

_LULL_NS = 20_000_000
_STRETCH_S = 0.1  # the longest that timers and services are kept waiting


class Inputs:
    def __init__(self, node: Node) -> None:
        self._node = node

    def take(self) -> None:
        """What has come already: a frame's messages come together."""
        for subscription in self._node.subscriptions:
            _take(subscription)

    def follow(self, is_over: Callable[[], bool]) -> None:
        """Serve them alone for a stretch, unless they fall silent."""
        subscriptions, deadline_s = list(self._node.subscriptions), time.monotonic() + _STRETCH_S
        counts = len(subscriptions), 0, 0, 0, 0, 0
        waiting = rclpy_implementation.WaitSet(*counts, self._node.context.handle)
        while time.monotonic() < deadline_s and not is_over():
            waiting.clear_entities()
            places = [waiting.add_subscription(each.handle) for each in subscriptions]
            waiting.wait(_LULL_NS)
            ready = [
                each
                for each, place in zip(subscriptions, places, strict=True)
                if waiting.is_ready("subscription", place)
            ]
            if not ready:
                return
            for subscription in ready:
                _take(subscription)


def _take(subscription: Subscription) -> None:
    with subscription.handle:
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
    if taken:
        subscription.callback(taken[0])
