"""`seeker`, and the baseline that differs from it only in how it ranks frontiers."""

from episode_core.arrays import Bytes
from episode_core.config import Config
from episode_core.errors import BadInput
from episode_core.messages import Observation, Task, Verb
from vlm_policy.grounding.grounder import Grounder
from vlm_policy.grounding.phrases import target_phrase
from vlm_policy.panels import draw_panels
from vlm_policy.policy import Policy, Reasoning
from vlm_policy.seeker.errand import Errand
from vlm_policy.seeker.gaze import Gaze
from vlm_policy.seeker.itinerary import by_best_tour, by_cost
from vlm_policy.seeker.navigator import Navigator
from vlm_policy.seeker.search import Search


class Seeker(Policy):
    """Walks to the goal point if it is told one; otherwise searches for what the words name."""

    _ranking = staticmethod(by_best_tour)

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._grounder: Grounder | None = None
        self._observation: Observation | None = None

    def reset(self, task: Task) -> None:
        super().reset(task)
        self.note, self.model, self._observation = "", None, None
        self._gaze = Gaze(task)
        self._navigator = Navigator(task, self._gaze)
        self._job: Errand | Search
        if task.goal_xy is not None:
            self._job = Errand(task, task.goal_xy, self._navigator, self._gaze)
            return
        if not (label := target_phrase(task.instruction)):
            raise BadInput(
                f"instruction {task.instruction!r} names nothing to find: try 'go to the sofa'"
            )
        grounder = self._grounder = self._grounder or self._load_grounder()
        self.model = grounder.name
        self._job = Search(task, label, grounder, self._navigator, self._gaze, self._ranking)

    def act(self, observation: Observation) -> Verb:
        self._observation = observation
        self._gaze.update(observation)
        self._navigator.update(observation)
        if verb := self._navigator.escape.act():
            self.note = "boxed in: walking where the view is deepest"
            return verb
        verb = self._job.act(observation)
        self.note = self._job.note
        return verb

    def reasoning(self) -> Reasoning | None:
        if self._observation is None:
            return None
        floor, plan, job = self._navigator.seen.floor, self._navigator.plan, self._job
        if isinstance(job, Errand):
            return Reasoning(floor, plan)
        return Reasoning(floor, plan, job.explorer.frontiers, job.lookout.sightings())

    def panels(self) -> Bytes | None:
        if self._observation is None:
            return None
        seen, task = self._navigator.seen, self.task
        return draw_panels(
            self._observation,
            seen.floor,
            seen.trail,
            task,
            goal_xy=task.goal_xy,
            reasoning=self.reasoning(),
        )

    def _load_grounder(self) -> Grounder:
        return Grounder(self.config.seeker)


class NearestFrontier(Seeker):
    _ranking = staticmethod(by_cost)
