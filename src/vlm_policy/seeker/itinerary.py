"""In which order to visit frontiers, so that the target turns up soon."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import njit

from episode_core.arrays import Floats

MOST_STOPS = 10  # every order of them is weighed
_HORIZON_M = 40.0  # a find this much later is worth 1/e


class Stops(NamedTuple):
    promise_m2: Floats  # what each adds to the others
    stay_m: Floats  # the walk that searching it takes, there and back
    away_m: Floats  # from the robot
    apart_m: Floats  # (stops, stops)


Ranking = Callable[[Stops], Floats]  # of going to each stop first


def by_cost(stops: Stops) -> Floats:
    return np.exp(-stops.away_m / _HORIZON_M)


def by_best_tour(stops: Stops) -> Floats:
    """A door on the way comes before a larger room beyond it, which spares the walk back."""
    stays = stops.stay_m / _HORIZON_M
    finds = stops.promise_m2 * -np.expm1(-stays) / stays
    onward = np.exp(-stays[:, None] - stops.apart_m / _HORIZON_M)
    ranks: Floats = by_cost(stops) * _best_tours(finds, onward)
    return ranks


@njit(cache=True)
def _best_tours(finds: Floats, onward: Floats) -> Floats:
    """For each first stop, the most that a tour of all can find. Each leg discounts the rest."""
    count = len(finds)
    best = np.zeros((1 << count, count))  # by the set of stops that are left, and the first of them
    for left in range(1, 1 << count):
        for first in range(count):
            if left >> first & 1:
                rest, most = left ^ 1 << first, 0.0
                for second in range(count):
                    most = max(most, onward[first, second] * best[rest, second])
                best[left, first] = finds[first] + most
    return best[-1]
