"""Numbers as a book prints them."""

import math


class Text(str):
    """A string that a notebook shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


def num(value: float, digits: int = 2, *, sign: bool = False) -> Text:
    """A number with `digits` decimals, thousands separators and a real minus sign.

    Negative `digits` round to tens, hundreds and so on; `sign` also writes a plus.

    >>> num(-3.41776, 4), num(53940, 0), num(7756.4, -2)
    (−3.4178, 53,940, 7,800)
    >>> num(0.4, 1, sign=True), num(-0.001)
    (+0.4, 0.00)
    """
    if not math.isfinite(value):
        raise ValueError(f"Cannot print {value} as a number: check the computation that gave it.")
    if digits < 0:
        value, digits = round(value, digits), 0
    return Text(format(float(value), f"{'+' if sign else ''}z,.{digits}f").replace("-", "−"))


def pct(fraction: float, digits: int = 0, *, sign: bool = False) -> Text:
    """A fraction as a percentage.

    >>> pct(0.435), pct(-0.00335, 3), pct(0.2, sign=True)
    (44%, −0.335%, +20%)
    """
    return Text(f"{num(100 * fraction, digits, sign=sign)}%")


def usd(amount: float, digits: int = 0) -> Text:
    """An amount in dollars.

    >>> usd(7756.4), usd(-2256.36)
    ($7,756, −$2,256)
    """
    return Text(f"${num(amount, digits)}".replace("$−", "−$"))
