"""The default: an ordinal regression with Gaussian priors.

The log odds of one rating against the one below rise in line with the features (the
adjacent-category logit). The priors centre on the person's median, with no feature mattering.
"""

import numpy as np

from ml.geo.projection import Floats
from ml.routes.features import FEATURES
from ml.routes.predictor import SCALE, Predictor, Ratings
from ml.runtime.calibration import softmax

_HABIT_SD = 1.5
"""How far a person's liking for one rating may be from a bell round their median, in log odds."""
_SLOPE_SD = 2.0
"""How much all the features together may move the log odds, once there are many ratings."""
_HALF_TRUSTED = 5
"""With this many ratings they may move them half as much."""
_LEAST_KNOWN = 3
_MOST_REASONS = 3


class Ordinal(Predictor):
    def __init__(self, table: Floats, ratings: Ratings) -> None:
        super().__init__(table, ratings)
        known = (~np.isnan(table)).sum(axis=0)
        self._used = np.flatnonzero(known >= _LEAST_KNOWN)
        scaled = _scaled(table)[:, self._used]
        self._middle = np.nanmean(scaled, axis=0)
        squares = np.nansum((scaled - self._middle) ** 2, axis=0)
        self._spread = np.sqrt((squares + 1) / (known[self._used] + 1))
        self._steps = SCALE - self.median
        self._habits, self._slopes = self._fit(self._standard(table))

    def chances(self, table: Floats) -> Floats:
        return softmax(self._habits + (self._standard(table) @ self._slopes)[:, None] * self._steps)

    def reasons(self, route: Floats, rating: int) -> list[str]:
        """The features that most set the route apart from those rated next lower and higher."""
        lower, higher = self.ratings[self.ratings < rating], self.ratings[self.ratings > rating]
        found = []
        for other in [*np.sort(lower)[-1:], *np.sort(higher)[:1]]:
            usual = np.ma.median(np.ma.masked_invalid(self.table[self.ratings == other]), axis=0)
            usual = usual.filled(np.nan)
            apart = np.subtract(*_scaled(np.array([route, usual])))[self._used] / self._spread
            pulls = self._slopes * apart * np.sign(rating - other)
            for at in np.flatnonzero((pulls > 0.1) & (abs(apart) > 0.4)):
                column = self._used[at]
                found.append((pulls[at], _compared(column, route[column], usual[column], other)))
        reasons = [reason for _, reason in sorted(found, reverse=True)[:_MOST_REASONS]]
        if rating == self.median and not reasons:
            return [f"Your usual rating is {rating}, and there is no firm reason yet for another."]
        return reasons or [f"No one feature decides; together they lean towards {rating}."]

    def _standard(self, table: Floats) -> Floats:
        """What is unknown of a route is taken as usual."""
        standard = (_scaled(table)[:, self._used] - self._middle) / self._spread
        return np.nan_to_num(standard).clip(-3, 3)

    def _fit(self, standard: Floats) -> tuple[Floats, Floats]:
        """The log odds of each rating for a usual route, and the slopes, by Newton's method."""
        count, features = standard.shape
        slope_sd = _SLOPE_SD * count / (count + _HALF_TRUSTED) / np.sqrt(max(features, 1))
        given = self.ratings[:, None] == SCALE
        bell = -(self._steps**2) / max(2 * self.ratings.var(), 1) - np.log(count) * ~given.any(
            axis=0
        )
        habits = np.broadcast_to(_HABIT_SD * np.eye(5), (count, 5, 5))
        design = np.dstack([habits, slope_sd * standard[:, None, :] * self._steps[:, None]])
        flat, values = design.reshape(5 * count, -1), np.zeros(5 + features)
        for _ in range(50):
            chances = softmax(bell + design @ values)
            means = (chances[:, None, :] @ design)[:, 0]
            curvature = (flat.T * chances.ravel()) @ flat - means.T @ means + np.eye(len(values))
            step = np.linalg.solve(curvature, (given - chances).ravel() @ flat - values)
            values += step / max(abs(step).max(), 1)
            if abs(step).max() < 1e-3:
                break
        return bell + _HABIT_SD * values[:5], slope_sd * values[5:]


def _scaled(table: Floats) -> Floats:
    columns = zip(FEATURES.values(), table.T, strict=True)
    return np.column_stack([feature.scale(column) for feature, column in columns])


def _compared(column: int, value: float, usual: float, rating: int) -> str:
    feature = list(FEATURES.values())[column]
    return (
        f"{feature.more if value > usual else feature.less} than the routes that you rated "
        f"{rating} ({feature.text(value)} against {feature.text(usual)})."
    )
