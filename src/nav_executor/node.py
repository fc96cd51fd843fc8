"""The executor node of the simulated base: it owns the pose, and moves once for each frame."""

import sys

from episode_core.geometry import Pose
from episode_core.messages import Outcome, Verb
from episode_core.ros import conversions, standard, topics
from episode_core.ros.camera import RANGED, LockstepCamera, depth_image_from
from episode_core.ros.description import description_msg
from episode_core.ros.interfaces import msg
from episode_core.ros.node import GraphNode, run
from episode_core.ros.stamps import now_ns, to_ns
from nav_executor.simulated import SimulatedBase

_EARLY_VERBS = 64  # a verb may overtake its episode's spec or its depth image


class ExecutorNode(GraphNode):
    role = "executor"
    in_lockstep = True

    def __init__(self) -> None:
        super().__init__()
        self._base: SimulatedBase | None = None  # between episodes nothing moves
        self._body = self.config.body
        self._episode = self._ended = self._index = self._frame_ns = self._seen_ns = 0
        self._verbs: dict[int, str] = {}
        self._step = self.publisher(topics.STEP)
        self._odom = self.publisher(topics.ODOM)
        self._tf = self.publisher(topics.TF)
        self._fault = self.publisher(topics.FAULT)
        self.publisher(topics.TF_STATIC).publish(standard.static_tf(now_ns()))
        self.publisher(topics.DESCRIPTION).publish(description_msg(self._body))
        self.subscribe(topics.FAULT, self._on_end)
        self.subscribe(topics.RESULT, self._on_end)
        self.subscribe(topics.SPEC, self._on_spec)
        self.subscribe(topics.VERB, self._on_verb)
        self._camera = LockstepCamera(self, self._advance, RANGED)

    def _on_spec(self, message: msg.EpisodeSpec) -> None:
        spec = conversions.spec_from(message)
        if message.task.episode == self._ended or spec.floor is None:
            return
        self._base, self._body = SimulatedBase(spec.task, spec.floor, spec.start), spec.task.body
        self._episode, self._index = message.task.episode, 0
        self._frame_ns = to_ns(message.header.stamp)
        self._publish_pose(spec.start)
        self._advance()

    def _on_end(self, end: msg.Fault | msg.EpisodeResult) -> None:
        self._ended = end.episode
        if end.episode == self._episode:
            self._base = None

    def _on_verb(self, verb: msg.Verb) -> None:
        self._verbs.setdefault(to_ns(verb.header.stamp), verb.verb)
        if len(self._verbs) > _EARLY_VERBS:
            del self._verbs[next(iter(self._verbs))]
        self._advance()

    def _advance(self) -> None:
        """Only the first verb for the present frame counts, and the move ends that frame."""
        base, answered_ns = self._base, self._frame_ns
        if not (base and (frame := self._camera.frame(answered_ns))):
            return
        if self._seen_ns != answered_ns:  # while the policy thinks
            self._seen_ns = answered_ns
            with self.working():
                base.observe(depth_image_from(frame, base.pose, self._body))
        if answered_ns not in self._verbs:
            return
        word = self._verbs.pop(answered_ns)
        if word not in list(Verb):
            outcome, detail = Outcome.POLICY_ERROR.value, f"{word!r} is not a verb"
            self._fault.publish(msg.Fault(episode=self._episode, outcome=outcome, detail=detail))
            return
        with self.working():
            step = base.move(Verb(word))
        self._frame_ns = now_ns(answered_ns)
        self._step.publish(
            conversions.step_msg(step, self._episode, self._index, answered_ns, self._frame_ns)
        )
        self._index += 1
        self._publish_pose(step.pose)

    def _publish_pose(self, pose: Pose) -> None:
        self._tf.publish(standard.moving_tf(pose, self._body.camera_height_m, self._frame_ns))
        self._odom.publish(standard.odom_msg(pose, self._frame_ns))


def main() -> int:
    return run(ExecutorNode)


if __name__ == "__main__":
    sys.exit(main())
