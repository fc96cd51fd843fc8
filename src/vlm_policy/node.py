"""The policy node: it answers each turn's frame with one verb."""

import sys

from episode_core.config.graph import Output, Wiring
from episode_core.errors import PolicyError
from episode_core.messages import Observation, Outcome, Task, Verb
from episode_core.ros import conversions, topics
from episode_core.ros.camera import LockstepCamera
from episode_core.ros.images import image_msg
from episode_core.ros.interfaces import msg
from episode_core.ros.node import GraphNode, describe, run
from episode_core.ros.parameters import declare_group
from episode_core.ros.stamps import header
from vlm_policy import registry
from vlm_policy.display import Display


class PolicyNode(GraphNode):
    role = "policy"

    def __init__(self) -> None:
        super().__init__()
        self._recording = declare_group(self, Output(), "record").record
        simulated = self.in_lockstep = declare_group(self, Wiring()).simulated
        self._episode, self._begun = 0, 0
        self._task: Task | None = None
        self._spec: msg.EpisodeSpec | None = None
        self._turn: msg.Turn | None = None  # until it is answered
        self._told: msg.PolicyFacts | None = None
        self._verb = self.publisher(topics.VERB)
        self._panels = self.publisher(topics.PANELS)
        self._facts = self.publisher(topics.POLICY_FACTS)
        self._fault = self.publisher(topics.FAULT)
        self._display = Display(self, self._recording)
        self.subscribe(topics.TASK, self._on_task)
        self.subscribe(topics.TURN, self._on_turn, topics.latched(1))
        self.camera = LockstepCamera(self, self._advance, simulated=simulated)

    def prepare(self) -> None:
        with self.working():
            self.policy = registry.load_policy(self.config)
        if self.policy.privileged:
            self.subscribe(topics.SPEC, self._on_spec)
        self._tell_facts()

    def on_tick(self) -> None:
        self._display.draw()

    def _on_task(self, task: msg.Task) -> None:
        self._episode, self._task = task.episode, conversions.task_from(task)
        self._advance()

    def _on_spec(self, spec: msg.EpisodeSpec) -> None:
        self._spec = spec
        self._advance()

    def _on_turn(self, turn: msg.Turn) -> None:
        self._turn = None if turn.last else turn
        if turn.last:
            self._display.draw(at_once=True)
        self._advance()

    def _advance(self) -> None:
        """Answer once the turn, its task and its frame are all here; they come in any order."""
        turn, task, spec = self._turn, self._task, self._spec
        if not (turn and task and turn.episode == self._episode):
            return
        if self.policy.privileged and not (spec and spec.task.episode == turn.episode):
            return
        if not (seen := self.camera.observe(turn, task.body)):
            return
        self._turn = None
        stamp_ns, observation = seen
        stamped = header(stamp_ns, topics.OPTICAL_FRAME)
        try:
            with self.working():
                verb = self._decide(task, observation)
                # First, so that a bag never holds a verb without its panels.
                if (self._recording or self._panels.get_subscription_count()) and (
                    panels := self.policy.panels()
                ) is not None:
                    self._panels.publish(image_msg(panels, "rgb8", stamped))
        except PolicyError as error:
            self._tell_facts()
            outcome = Outcome.POLICY_ERROR.value
            self._fault.publish(
                msg.Fault(episode=turn.episode, outcome=outcome, detail=describe(error))
            )
        else:
            self._tell_facts()
            note = conversions.text(self.policy.note)
            self._verb.publish(msg.Verb(header=stamped, verb=verb.value, note=note))
            self._display.decided(self.policy, stamp_ns)

    def _decide(self, task: Task, observation: Observation) -> Verb:
        if self._begun != self._episode:
            self._begun = self._episode
            registry.begin(self.policy, task, self._spec and conversions.spec_from(self._spec))
        return registry.decide(self.policy, observation)

    def _tell_facts(self) -> None:
        """A policy may learn the name of its model only from the first reply."""
        facts = conversions.facts_msg(registry.facts(self.policy))
        if facts != self._told:
            self._told = facts
            self._facts.publish(facts)


def main() -> int:
    return run(PolicyNode)


if __name__ == "__main__":
    sys.exit(main())
