"""How plainly a scatter shows a pattern, as a t value: beyond 4 anyone sees it, and within 1.5 nobody does."""

import numpy as np
from numpy.typing import ArrayLike


def _standard(values: ArrayLike) -> np.ndarray:
    array = np.asarray(values, dtype=float)
    return (array - array.mean()) / array.std()


def _rest(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """What a line in x leaves of y, where both are standardised."""
    return y - np.mean(x * y) * x


def _t(x: ArrayLike, y: ArrayLike, parameters: int) -> float:
    products = _standard(x) * _standard(y)
    r = products.mean()
    return float(r * np.sqrt((len(products) - parameters) / max(1 - r**2, 1e-12)))


def trend(x: ArrayLike, y: ArrayLike) -> float:
    """Positive if y rises with x, negative if it falls."""
    return _t(x, y, 2)


def bend(x: ArrayLike, y: ArrayLike) -> float:
    """Positive for a bowl, negative for an arch, whatever the trend."""
    across = _standard(x)
    return _t(_rest(_standard(across**2), across), _rest(_standard(y), across), 3)


def fan(x: ArrayLike, y: ArrayLike) -> float:
    """Positive if the spread about a line grows with x, negative if it shrinks."""
    return _t(x, np.abs(_rest(_standard(y), _standard(x))), 2)


def skew(values: ArrayLike) -> float:
    """Positive for a long tail to the right: the skewness, over its standard error in normal data."""
    standard = _standard(values)
    return float(np.mean(standard**3) * np.sqrt(len(standard) / 6))
