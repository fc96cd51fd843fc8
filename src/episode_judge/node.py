"""The judge node: it serves `run_episode`, calls each turn, and watches the other nodes."""

import sys
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from nav_msgs.msg import Path
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.qos import QoSProfile
from rclpy.task import Future
from std_msgs.msg import Header

from episode_core.config.graph import Output, Wiring
from episode_core.messages import Outcome
from episode_core.ros import conversions, topics
from episode_core.ros.interfaces import ResolveTask, RunEpisode, msg
from episode_core.ros.node import TICK_S, GraphNode, flush, run
from episode_core.ros.parameters import declare_group
from episode_core.ros.peers import Peers
from episode_core.ros.stamps import header, now_ns, to_ns
from episode_core.ros.standard import pose_stamped
from episode_judge.display import Display
from episode_judge.judge import Judge
from episode_judge.verdict import make_result


@dataclass
class _Run:
    """All the state of one goal, so that none reaches the next."""

    goal: Any
    episode: int
    answer: Future = field(default_factory=Future)
    waited_s: float = 0.0  # since the last progress
    waiting_for: list[str] = field(default_factory=list)
    resolved: Future | None = None
    instances: dict[str, int] = field(default_factory=dict)
    judge: Judge | None = None
    turn: msg.Turn | None = None  # until the recorder has caught up
    called_ns: deque[int] = field(default_factory=lambda: deque([0], topics.RECORDER_LAG))
    path: Path = field(default_factory=Path)
    path_shown: int = 0
    broken: bool = False  # a frame may never come
    result: msg.EpisodeResult | None = None


class JudgeNode(GraphNode):
    role = "judge"

    def __init__(self) -> None:
        super().__init__()
        simulated = self.in_lockstep = declare_group(self, Wiring()).simulated
        self._recording = declare_group(self, Output(), "record").record
        self._resolver = "simulator" if simulated else "executor"
        self._roles = ["simulator"] * simulated + ["policy", "executor"]
        self._roles += ["recorder"] * self._recording
        self._peers = Peers(self, self.config.graph.sensor_timeout_s)
        self._run: _Run | None = None
        self._policy = conversions.UNKNOWN_POLICY
        self._latest_ns = self._recorded_ns = 0
        published = (
            topics.SPEC,
            topics.TASK,
            topics.TURN,
            topics.PATH,
            topics.FAULT,
            topics.RESULT,
        )
        self._out = {topic: self.publisher(topic) for topic in published}
        self._display = Display(self, simulated)
        self.subscribe(topics.RESULT, self._on_result)
        self.subscribe(topics.POLICY_FACTS, self._on_facts)
        self.subscribe(topics.STEP, self._on_step)
        self.subscribe(topics.FAULT, self._on_fault)
        self.subscribe(topics.RECORDED, self._on_recorded)
        self._resolve = self.create_client(ResolveTask, topics.RESOLVE_TASK)
        self._server = ActionServer(
            self,
            RunEpisode,
            topics.RUN_EPISODE,
            self._execute,
            goal_callback=self._on_goal,
            handle_accepted_callback=self._on_accepted,
            cancel_callback=self._on_cancel,
            feedback_pub_qos_profile=QoSProfile(depth=99),
            result_timeout=60,
        )

    def on_tick(self) -> None:
        self._peers.tick()
        if run := self._run:
            run.waited_s += TICK_S
            if run.judge and not run.result:
                self._show_path(run)
                self._watch(run)
            self._advance()

    def on_stop(self) -> None:
        self._end(Outcome.CANCELLED, "the graph was shut down")

    def lingers(self) -> bool:
        return self._run is not None

    def close(self) -> None:
        flush(self._out[topics.RESULT])
        self._server.destroy()

    def _on_goal(self, _: RunEpisode.Goal) -> GoalResponse:
        return GoalResponse.REJECT if self._run or self.stopping else GoalResponse.ACCEPT

    def _on_accepted(self, goal: Any) -> None:
        self._peers.forget_failures()
        self._run = _Run(goal, self._stamp())
        goal.execute()

    def _on_cancel(self, _: Any) -> CancelResponse:
        self._end(Outcome.CANCELLED, "cancelled on request")
        return CancelResponse.ACCEPT

    async def _execute(self, goal: Any) -> RunEpisode.Result:
        assert self._run
        run = self._run
        self._advance()
        answer = await run.answer
        self._run = None
        if answer.error or Outcome(answer.result.outcome).is_fault:
            goal.canceled() if goal.is_cancel_requested else goal.abort()
        else:
            goal.succeed()
        return answer

    def _on_facts(self, facts: msg.PolicyFacts) -> None:
        self._policy = conversions.facts_from(facts)

    def _on_recorded(self, recorded: Header) -> None:
        self._recorded_ns = to_ns(recorded.stamp)
        self._advance()

    def _on_fault(self, fault: msg.Fault) -> None:
        faults = [outcome for outcome in Outcome if outcome.is_fault]
        if self._run and self._run.episode == fault.episode and fault.outcome in faults:
            self._end(Outcome(fault.outcome), fault.detail)

    def _on_result(self, result: msg.EpisodeResult) -> None:
        """The recorder ended the episode while this node was frozen: one episode, one result."""
        if (run := self._run) and run.episode == result.episode and not run.result:
            run.result = result
            self._advance()

    def _on_step(self, step: msg.Step) -> None:
        run = self._run
        if not (run and run.judge and not run.judge.outcome and not run.result):
            return
        if (step.episode, step.index) == (run.episode, len(run.judge.steps)):
            run.judge.on_step(conversions.step_from(step))
            self._queue_turn(run, run.judge, to_ns(step.header.stamp), [step])
            self._advance()
            run.goal.publish_feedback(RunEpisode.Feedback(episode=run.episode, step=[step]))

    def _advance(self) -> None:
        """Take the episode as far as it can go now."""
        run = self._run
        if not run or run.answer.done():
            return
        if not run.judge:
            self._try_to_begin(run)
        if run.judge and not run.result:
            self._play(run, run.judge)
        if run.result:
            gone = self._peers.trouble("recorder") or self._overdue(run)
            if gone or self._is_recorded(to_ns(run.result.header.stamp)):
                run.answer.set_result(RunEpisode.Result(result=run.result))

    def _try_to_begin(self, run: _Run) -> None:
        """The task is resolved first, so that a bad one is refused before a model has loaded."""
        self._ask_for_spec(run)
        reply = run.resolved and run.resolved.result()
        waiting_for = [role for role in self._roles if not self._peers.ready(role)]
        if error := (reply and reply.error) or self._missing(run, waiting_for):
            run.answer.set_result(RunEpisode.Result(error=error))
        elif reply and not waiting_for:
            self._begin(run, reply.spec)
        elif waiting_for and waiting_for != run.waiting_for:
            run.waiting_for = waiting_for
            run.goal.publish_feedback(RunEpisode.Feedback(waiting_for=waiting_for))

    def _ask_for_spec(self, run: _Run) -> None:
        if not (self._peers.ready(self._resolver) and self._resolve.service_is_ready()):
            return
        if run.resolved:
            # DDS drops a reply to a client that the server has yet to discover.
            idle = not (run.resolved.done() or self._peers.busy(self._resolver))
            if not (idle and run.waited_s > self.config.graph.sensor_timeout_s):
                return
            self._resolve.remove_pending_request(run.resolved)
        request = ResolveTask.Request(episode=run.episode, task=run.goal.request.task)
        run.resolved, run.waited_s = self._resolve.call_async(request), 0.0
        run.resolved.add_done_callback(lambda _: self._advance())

    def _missing(self, run: _Run, roles: list[str]) -> str | None:
        limit_s = self.config.graph.startup_timeout_s
        for role in roles:
            if failure := self._peers.failure(role):
                return failure
            if min(run.waited_s, self._peers.silence_s(role)) > limit_s:
                return f"no {role} node was heard for {limit_s:g} s: start it in this namespace"
        return None

    def _begin(self, run: _Run, spec: msg.EpisodeSpec) -> None:
        run.judge = Judge(conversions.spec_from(spec))
        run.instances = {role: self._peers.heard[role].instance for role in self._roles}
        run.goal.publish_feedback(RunEpisode.Feedback(episode=run.episode))
        spec.header = spec.task.header = header(self._stamp())
        self._out[topics.SPEC].publish(spec)
        self._out[topics.TASK].publish(spec.task)
        self._queue_turn(run, run.judge, to_ns(spec.header.stamp), [])

    def _queue_turn(self, run: _Run, judge: Judge, stamp_ns: int, last: list[msg.Step]) -> None:
        self._latest_ns, run.waited_s = max(self._latest_ns, stamp_ns), 0.0
        if judge.outcome == Outcome.INVALID_POSE:
            self._end(judge.outcome, judge.detail)
            return
        run.path.poses.append(pose_stamped(judge.poses[-1], stamp_ns))
        run.turn = msg.Turn(
            header=header(stamp_ns),
            episode=run.episode,
            index=len(judge.steps),
            pose=conversions.pose_msg(judge.poses[-1]),
            last_step=last,
            last=judge.outcome is not None,
        )

    def _play(self, run: _Run, judge: Judge) -> None:
        if run.turn and not run.broken and self._is_recorded(run.called_ns[0]):
            self._out[topics.TURN].publish(run.turn)
            run.called_ns.append(to_ns(run.turn.header.stamp))
            run.turn = None
        all_recorded = not run.turn and self._is_recorded(run.called_ns[-1])
        if judge.outcome and (run.broken or all_recorded):
            self._show_path(run)
            result = make_result(judge, self._policy)
            run.result = conversions.result_msg(result, run.episode, self._stamp())
            run.waited_s = 0.0
            self._out[topics.RESULT].publish(run.result)

    def _watch(self, run: _Run) -> None:
        for role in self._roles:
            trouble = self._peers.trouble(role)
            if self._peers.heard[role].instance != run.instances[role]:
                trouble = f"the {role} node restarted, or a second one shares its namespace"
            if not trouble and self._overdue(run) and self._peers.busy(role):
                trouble = f"the {role} node took over {self.config.graph.step_timeout_s:g} s"
            if trouble:
                self._end(
                    Outcome.POLICY_ERROR if role == "policy" else Outcome.SENSOR_TIMEOUT, trouble
                )
                return
        if self._overdue(run):
            self._end(Outcome.SENSOR_TIMEOUT, f"no step for {self.config.graph.step_timeout_s:g} s")

    def _end(self, outcome: Outcome, detail: str) -> None:
        """A fault. The base hears of it at once, since the result takes time to work out."""
        run = self._run
        if not run or run.answer.done() or run.broken or run.result:
            return
        if run.judge:
            run.broken = True
            fault = msg.Fault(episode=run.episode, outcome=outcome.value, detail=detail)
            self._out[topics.FAULT].publish(fault)
            run.judge.end(outcome, detail)
            self._advance()
        else:
            run.answer.set_result(RunEpisode.Result(error=f"{detail} before the episode began"))

    def _show_path(self, run: _Run) -> None:
        """At a tick and not at each step, whose cost would grow with the path."""
        assert run.judge
        self._display.show(run.judge)
        if len(run.path.poses) > run.path_shown:
            run.path_shown, run.path.header = len(run.path.poses), run.path.poses[-1].header
            self._out[topics.PATH].publish(run.path)

    def _overdue(self, run: _Run) -> bool:
        return run.waited_s > self.config.graph.step_timeout_s

    def _is_recorded(self, stamp_ns: int) -> bool:
        return not self._recording or self._recorded_ns >= stamp_ns

    def _stamp(self) -> int:
        self._latest_ns = now_ns(self._latest_ns)
        return self._latest_ns


def main() -> int:
    return run(JudgeNode)


if __name__ == "__main__":
    sys.exit(main())
