"""What every node shares: its parameters, its heartbeat, and how it starts and stops."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import rclpy
from rclpy.duration import Duration
from rclpy.event_handler import PublisherEventCallbacks
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions

from episode_core.errors import BadInput, PolicyError
from episode_core.ros import topics
from episode_core.ros.conversions import text
from episode_core.ros.inputs import Inputs
from episode_core.ros.interfaces import Heartbeat
from episode_core.ros.lifeline import Parent
from episode_core.ros.parameters import declare_config
from episode_core.ros.topics import Topic

TICK_S = 0.2
_NOHUP = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, *([] if _NOHUP else [signal.SIGHUP]))
_LINGER_S = 3.0  # launch escalates after 5 s
_QUEUE = 32


class GraphNode(Node):
    """Subclass it, and give it to `run`. All callbacks run on the main thread."""

    role: ClassVar[str]
    in_lockstep = False  # with a simulator: nothing real moves, so its timers can wait a moment
    # Of the process, as its signals are: one may come before the node is made.
    stopping: ClassVar[bool] = False
    _interruptible: ClassVar[bool] = False

    def __init__(self) -> None:
        super().__init__(self.role)
        self.config = declare_config(self)
        self._inputs, self._has_heard = Inputs(self), False
        self._status = Heartbeat(role=self.role, instance=time.time_ns())
        self._heart = self.publisher(topics.HEARTBEAT)
        self._closed = threading.Event()
        self._pulse = threading.Thread(target=self._beat, daemon=True)
        self.create_timer(TICK_S, self.on_tick)

    def prepare(self) -> None:
        """Load what is slow. Until it returns, the graph waits for this node."""

    def on_tick(self) -> None:
        """Called every `TICK_S`, unless the node is busy."""

    def on_stop(self) -> None:
        """The node was told to stop. Its callbacks go on for a moment, while it `lingers`."""

    def lingers(self) -> bool:
        return False

    def close(self) -> None:
        """Called last, however the node ends."""

    def publisher(self, topic: Topic) -> Publisher:
        # Our QoS suits any subscriber, and a watch for mismatches costs time at each wake.
        unwatched = PublisherEventCallbacks(use_default_callbacks=False)
        return self.create_publisher(topic.type, topic.name, topic.qos, event_callbacks=unwatched)

    def subscribe(
        self,
        topic: Topic,
        callback: Callable[[Any], None],
        qos: QoSProfile | None = None,
        raw: bool = False,
    ) -> None:
        def hear(message: Any) -> None:
            self._has_heard = True
            callback(message)

        qos = qos or topics.latched(_QUEUE)
        self.create_subscription(topic.type, topic.name, hear, qos, raw=raw)

    @contextmanager
    def working(self) -> Iterator[None]:
        """Work that may take minutes, and that a signal to stop may cut short."""
        before = self._status.state
        self._status.state = Heartbeat.BUSY if before == Heartbeat.READY else before
        GraphNode._interruptible = True
        try:
            if self.stopping:
                raise KeyboardInterrupt
            yield
        finally:
            GraphNode._interruptible, self._status.state = False, before

    def serve(self) -> None:
        """The node's whole life."""
        self._pulse.start()
        try:
            self.prepare()
            self._status.state = Heartbeat.READY
            self._heart.publish(self._status)
            self._spin()
        except KeyboardInterrupt:
            pass
        except Exception as error:
            if self.stopping and self._status.state == Heartbeat.STARTING:
                return  # an import that is cut short may fail in any way
            self._status.detail, self._status.state = describe(error), Heartbeat.FAILED
            self._heart.publish(self._status)
            flush(self._heart)
            raise
        finally:
            try:
                self.close()
            finally:
                self._closed.set()
                self._pulse.join()

    def _spin(self) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self)
        while not self.stopping:
            executor.spin_once()
            self._inputs.take()
            if self.in_lockstep and self._has_heard:
                self._inputs.follow(lambda: self.stopping)
                self._has_heard = False
        self.on_stop()
        deadline = time.monotonic() + _LINGER_S
        while self.lingers() and time.monotonic() < deadline:
            executor.spin_once()
        executor.spin_once(0.0)  # an action's reply is sent by a task of its own

    @staticmethod
    def on_signal(*_: object) -> None:
        GraphNode.stopping = True
        if GraphNode._interruptible:
            GraphNode._interruptible = False
            # Where it lands in a finaliser or a C callback, Python would print a traceback.
            sys.unraisablehook = lambda _: None
            raise KeyboardInterrupt

    def _beat(self) -> None:
        self._heart.publish(self._status)
        while not self._closed.wait(TICK_S):
            self._heart.publish(self._status)


def run(node_type: type[GraphNode]) -> int:
    """A node's `main`: 0 when it was told to stop, 2 and one line when it cannot go on."""
    for number in STOP_SIGNALS:
        signal.signal(number, node_type.on_signal)
    parent = Parent.inherited()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = node_type()
        if parent:
            parent.tell_segments()
        try:
            node.serve()
        finally:
            node.destroy_node()
    except (BadInput, PolicyError, OSError) as error:
        (parent.tell if parent else get_logger(node_type.role).error)(describe(error))
        return 2
    finally:
        ignore_stop_signals()
        rclpy.shutdown()
    return 0


def describe(error: Exception) -> str:
    """One line."""
    expected = isinstance(error, BadInput | PolicyError | OSError)
    return text(" ".join((str(error) if expected else repr(error)).split()))


def flush(publisher: Publisher) -> None:
    """Let a last message arrive before its publisher goes."""
    publisher.wait_for_all_acked(Duration(seconds=0.5))


def ignore_stop_signals() -> None:
    """Python's exit restores the default handlers, under which a late Ctrl-C is a crash."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
