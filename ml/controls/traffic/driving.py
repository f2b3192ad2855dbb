"""Simulated drives. All trips lie end to end on one line of metres, so that nothing loops."""

from dataclasses import dataclass

import numpy as np

from ml.controls.approaches import SIGNAL, STOP, YIELD
from ml.controls.streets import Streets
from ml.geo.projection import Floats
from ml.graph.network import Ints

_STEP_M = 2.0
_CAR_M = 7.0
_MOST_LINKS = 60


@dataclass(frozen=True)
class Habits:
    """How a town drives."""

    pace: float = 1.0
    """Cruising speed, relative to the usual for each class of street."""
    acceleration: float = 1.5
    braking: float = 1.8
    full_stops: float = 0.5
    """The share of drivers who halt at a stop sign. The rest roll through."""
    cycle_s: float = 70
    queue: float = 1.5
    """The mean number of cars ahead at a red light."""
    hold_ups_per_km: float = 0.5
    """People crossing, cars parking and the like."""

    @classmethod
    def drawn(cls, rng: np.random.Generator) -> "Habits":
        lowest, highest = (0.7, 0.9, 1.1, 0.1, 45, 0.3, 0.1), (1.3, 2.2, 2.6, 0.9, 120, 3.5, 2.0)
        return cls(*rng.uniform(lowest, highest))


@dataclass(frozen=True)
class Legs:
    """The links that the trips drive, in order."""

    trip: Ints
    link: Ints
    end: Floats
    """The mileage at each link's head."""

    def at(self, mileage: Floats) -> Ints:
        return np.minimum(np.searchsorted(self.end, mileage), len(self.end) - 1)


def wander(streets: Streets, starts: Ints, metres: float, rng: np.random.Generator) -> Legs:
    """Routes from these links. Drivers favour going straight on, and seldom turn back."""
    route, left = [starts], metres - streets.length[starts]
    dead_end = streets.network.degree[streets.head] == 1
    while (route[-1] >= 0).any() and len(route) < _MOST_LINKS:
        link = route[-1][:, None]
        exits = streets.exits[route[-1]]
        allowed = (exits >= 0) & streets.legal[exits]
        appeal = 0.3 * streets.rank[exits] + 1.7 * (exits == streets.onward[link])
        appeal -= 1.5 * dead_end[exits] + 100 * (exits == streets.reverse[link])
        appeal = np.where(allowed, appeal + rng.gumbel(size=exits.shape), -np.inf)
        chosen = exits[np.arange(len(exits)), appeal.argmax(axis=1)]
        route.append(np.where(allowed.any(axis=1) & (route[-1] >= 0) & (left > 0), chosen, -1))
        left = left - streets.length[chosen]
    links = np.array(route).T
    driven = links[links >= 0]
    return Legs(np.nonzero(links >= 0)[0], driven, streets.length[driven].cumsum())


def drive(
    streets: Streets, controls: Ints, legs: Legs, habits: Habits, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Moments and the mileage at each. Between them, a vehicle moves evenly or stands."""
    mileage = np.arange(0, legs.end[-1], _STEP_M)
    usual = (7 + 0.9 * streets.rank + 8 * (streets.rank > 8)) * rng.lognormal(0, 0.12, len(streets))
    mood = rng.lognormal(0, 0.13, legs.trip[-1] + 1)[legs.trip] * rng.lognormal(
        0, 0.07, len(legs.trip)
    )
    limit = ((habits.pace * usual[legs.link] * mood) ** 2)[legs.at(mileage)]
    wait = np.zeros(len(mileage))
    for at, speed, seconds in _Obstacles(streets, controls, legs, habits, rng).all():
        cell = np.clip(at / _STEP_M, 0, len(mileage) - 1).astype(int)
        np.minimum.at(limit, cell, np.square(speed))
        np.add.at(wait, cell, seconds)
    gain, loss = 2 * habits.acceleration * mileage, 2 * habits.braking * mileage
    limit = np.minimum.accumulate(limit - gain) + gain
    limit = np.minimum.accumulate((limit + loss)[::-1])[::-1] - loss
    speed = np.sqrt(np.maximum(limit, 0.1))
    moving = 2 * _STEP_M / (speed + np.roll(speed, 1))
    return np.stack([moving, wait], axis=1).cumsum(), np.repeat(mileage, 2)


Slowing = tuple[Floats, Floats | float, Floats | float]
"""Where vehicles slow down, to what speed, and how long they stand there."""


class _Obstacles:
    def __init__(
        self, streets: Streets, controls: Ints, legs: Legs, habits: Habits, rng: np.random.Generator
    ) -> None:
        self.streets, self.legs, self.habits, self.rng = streets, legs, habits, rng
        self.count = len(legs.link)
        self.control = np.where(streets.inner, 0, controls)[legs.link]
        self.line = legs.end - self._by_link(5, 15) + rng.normal(0, 1.5, self.count)
        self.busy = self._by_link(0, 1)

    def all(self) -> list[Slowing]:
        return [*self._turns(), *self._stops(), *self._yields(), self._reds(), *self._hold_ups()]

    def _turns(self) -> list[Slowing]:
        angle = self.streets.turn(self.legs.link, np.roll(self.legs.link, -1))
        speed = np.interp(abs(angle), [10, 45, 90, 150], [30, 8, 4.8, 3])
        blocked = (abs(angle) > 50) & self._sometimes(np.where(angle > 0, 0.35, 0.15) * self.busy)
        return [
            (self.legs.end, speed * self.rng.lognormal(0, 0.2, self.count), 0),
            (self.legs.end[blocked] - 3, 0, self.rng.exponential(5, blocked.sum())),
        ]

    def _stops(self) -> list[Slowing]:
        rng, signed = self.rng, self.control == STOP
        held = self._sometimes(0.5 * self.busy)
        halts = held | self._sometimes(self.habits.full_stops)
        speed = np.where(halts, 0, rng.uniform(0.6, 3.2, self.count))
        seconds = halts * rng.exponential(1.0, self.count) + held * rng.exponential(
            1 + 6 * self.busy**2
        )
        queued = signed & self._sometimes(0.2 * self.habits.queue * self.busy**2)
        return [
            (self.line[signed], speed[signed], seconds[signed]),
            (self.line[queued] - _CAR_M, 0, rng.exponential(3, queued.sum())),
        ]

    def _yields(self) -> list[Slowing]:
        signed, held = self.control == YIELD, self._sometimes(0.08 + 0.4 * self.busy)
        speed = np.where(held, 0, self._by_link(2.8, 5.5) * self.rng.lognormal(0, 0.25, self.count))
        seconds = held * self.rng.exponential(1 + 5 * self.busy)
        return [(self.line[signed] + 2, speed[signed], seconds[signed])]

    def _reds(self) -> Slowing:
        """A green wave makes red rarer than its share of the cycle."""
        rng, rank = self.rng, self.streets.rank[self.legs.link]
        share = np.clip(self._by_link(0.35, 0.65) - 0.05 * (rank - 5), 0.2, 0.8)
        red = (self.control == SIGNAL) & self._sometimes(share * self._by_link(0.25, 1.3))
        left = rng.random(self.count)
        ahead = rng.poisson(4 * self.habits.queue * self.busy * (1 - left))
        seconds = left * share * self.habits.cycle_s + 1.3 * ahead
        return (self.line - _CAR_M * ahead)[red], 0, seconds[red]

    def _hold_ups(self) -> list[Slowing]:
        rng, rate, total = self.rng, self.habits.hold_ups_per_km, self.legs.end[-1]
        slow, halt = (rng.uniform(0, total, rng.poisson(k * rate * total / 1000)) for k in (1, 0.4))
        crossing = self._sometimes(0.08 * rate * self.busy**2)
        return [
            (slow, rng.uniform(2, 8, len(slow)), 0),
            (halt, 0, rng.lognormal(1.5, 1, len(halt))),
            (self.line[crossing], 0, rng.exponential(3, crossing.sum())),
        ]

    def _by_link(self, low: float, high: float) -> Floats:
        return self.rng.uniform(low, high, len(self.streets))[self.legs.link]

    def _sometimes(self, chance: Floats | float) -> np.ndarray:
        return self.rng.random(self.count) < chance
