import itertools

import numpy as np
import pytest

from vlm_policy.seeker.itinerary import Stops, _best_tours, by_best_tour, by_cost


def along_a_corridor(promise_m2, x_m):
    x_m = np.array(x_m, float)
    stay_m = np.full(len(x_m), 6.0)
    return Stops(np.array(promise_m2, float), stay_m, abs(x_m), abs(x_m - x_m[:, None]))


def test_a_door_on_the_way_comes_before_a_larger_room_beyond_it():
    assert by_best_tour(along_a_corridor([20, 30], [3, 12])).argmax() == 0


def test_a_near_corner_waits_for_the_rooms_the_other_way():
    stops = along_a_corridor([2, 20, 20], [-2, 4, 7])
    assert (by_best_tour(stops).argmax(), by_cost(stops).argmax()) == (1, 0)


@pytest.mark.parametrize("count", range(1, 7))
def test_no_order_beats_the_best_tour(count):
    random = np.random.default_rng(count)
    finds, onward = random.random(count), random.random((count, count))
    best = np.zeros(count)
    for order in map(list, itertools.permutations(range(count))):
        discounts = np.cumprod([1, *onward[order[:-1], order[1:]]])
        best[order[0]] = max(best[order[0]], discounts @ finds[order])
    np.testing.assert_allclose(_best_tours(finds, onward), best)
