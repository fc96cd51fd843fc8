import numpy as np
import pytest

from episode_core.grid import FloorMap
from vlm_policy.grounding.vocabulary import ROOMS, THINGS
from vlm_policy.seeker.promise import Promise

THREE_ROOMS = FloorMap(np.zeros((40, 120), np.uint8), (0.0, 0.0), 0.1)
THREE_ROOMS.cells[:, [40, 80]] = 1


def promise_for(target):
    return Promise(np.array([float(thing == target) for thing in THINGS]))


def by_room(weights):
    return [weights[THREE_ROOMS.cell_at(x, 2)] for x in (2, 5, 10)]


def test_a_stove_draws_the_search_for_a_kettle_in_its_own_room_and_a_bed_repels_it():
    promise = promise_for("kettle")
    promise.add("stove", np.array([4.0, 2]), seen_from=np.array([1.0, 2]))
    promise.add("bed", np.array([10.0, 2]), seen_from=np.array([9.0, 2]))
    kitchen, unknown, bedroom = by_room(promise.weights(THREE_ROOMS).here)
    assert kitchen > 1.5 and unknown == pytest.approx(1) and bedroom < 0.7


@pytest.mark.parametrize(("target", "spread"), [("toilet", True), ("plant", False)])
def test_a_toilet_lies_off_a_bedroom_or_a_corridor_and_a_plant_anywhere(target, spread):
    promise = promise_for(target)
    for x, seen in {2.0: "bedroom", 6.0: "corridor", 10.0: "terrace"}.items():
        promise.add_view(np.array([float(room == seen) for room in ROOMS]), np.array([x, 2]))
    here, next_door = map(by_room, promise.weights(THREE_ROOMS))
    if spread:
        assert max(here) < 0.5 and min(next_door[:2]) > 1.3 and next_door[2] < 0.3
    else:
        assert here == next_door == [1, 1, 1]
