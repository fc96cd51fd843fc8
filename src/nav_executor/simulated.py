"""The simulated base: the executor owns the pose, and checks each move against the map."""

from episode_core.geometry import Pose
from episode_core.grid import FloorMap
from episode_core.messages import Clamp, DepthImage, Step, Task, Verb
from nav_executor.guard import DepthGuard
from nav_executor.magnitudes import TILTS, TRANSLATIONS, asked, tilt


class SimulatedBase:
    """One episode's executor."""

    def __init__(self, task: Task, floor: FloorMap, start: Pose) -> None:
        self._task, self._floor = task, floor
        self._guard = DepthGuard(task.body, task.step_m, capture=floor)
        self.pose = start

    def execute(self, verb: Verb, image: DepthImage) -> Step:
        """Carry out `verb`, which answers the frame whose depth is `image`."""
        self.observe(image)
        return self.move(verb)

    def observe(self, image: DepthImage) -> None:
        self._guard.observe(image)

    def move(self, verb: Verb) -> Step:
        """`execute`, for the frame that was last observed."""
        amount = asked(verb, self._task)
        if verb in TRANSLATIONS:
            step = self._translate(verb, amount)
        elif verb in TILTS:
            step = tilt(verb, self.pose, self._task)
        else:
            step = Step(verb, abs(amount), abs(amount), Clamp.NONE, self.pose.turned(amount))
        self.pose = step.pose
        return step

    def _translate(self, verb: Verb, distance_m: float) -> Step:
        allowed_m, clamp = self._guard.allow(self.pose, distance_m)
        moved_m = self._floor.travel(self.pose, allowed_m, self._task.body.radius_m)
        if moved_m != allowed_m:
            clamp = Clamp.MAP
        return Step(verb, abs(distance_m), abs(moved_m), clamp, self.pose.advanced(moved_m))
