"""Turning a few scores into a chance that means what it says."""

import numpy as np


def fit_logistic(scores: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The coefficients for `chance`, from one row of scores for each known outcome."""
    from scipy.optimize import minimize

    rows = _with_constant(scores)

    def loss(coefficients: np.ndarray) -> float:
        logits = rows @ coefficients
        return float((np.logaddexp(0, logits) - right * logits).sum() + coefficients @ coefficients)

    return minimize(loss, np.zeros(rows.shape[1]), method="L-BFGS-B").x


def chance(scores: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -_with_constant(scores) @ coefficients))


def softmax(logits: np.ndarray) -> np.ndarray:
    """Over the last axis. The commands for places and routes would wait for scipy's to load."""
    return np.exp(logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True))


def _with_constant(scores: np.ndarray) -> np.ndarray:
    return np.column_stack([scores, np.ones(len(scores))])
