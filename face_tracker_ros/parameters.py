"""How a parameter is declared and checked. The node, `--set` and the reference table all read these declarations."""

import difflib
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeVar

import numpy as np

from face_tracker_ros.errors import InputError

Value = TypeVar("Value", bool, int, float, str, tuple[float, ...])
Group = TypeVar("Group", bound="Parameters")

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "y"), True) | dict.fromkeys(("false", "no", "off", "n"), False)


class Parameter(NamedTuple):
    """One declaration. The default gives the type; a tuple is a list of just that many floats, each in the range."""

    name: str
    default: Any
    description: str
    unit: str
    low: float | None
    high: float | None
    choices: tuple[str, ...]
    live: bool

    @property
    def type(self) -> type:
        return type(self.default)

    @property
    def allowed(self) -> str:
        """The values that pass, in words."""
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if self.type is tuple:
            kind = f"a list of {len(self.default)} numbers"
        else:
            kind = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}[self.type]
        if self.low is not None and self.high is not None:
            return f"{kind} from {self.low:g} to {self.high:g}"
        if self.low is not None:
            return f"{kind} of at least {self.low:g}"
        return kind if self.high is None else f"{kind} of at most {self.high:g}"

    def check(self, value: Any) -> Any:
        """The value in the declared type. Text is parsed, and 1 stands for 1.0."""
        try:
            return self._convert(value)
        except (ValueError, TypeError, KeyError, OverflowError):
            raise InputError(f"The parameter '{self.name}' must be {self.allowed}, not {value!r:.80}") from None

    def _convert(self, value: Any) -> Any:
        if self.type is bool:
            return bool(value) if isinstance(value, bool | np.bool_) else _BOOLEANS[str(value).lower()]
        if self.type is str:
            text = os.fspath(value)
            if not isinstance(text, str):
                raise TypeError
            return {choice.lower(): choice for choice in self.choices}[text.lower()] if self.choices else text
        if self.type is tuple:
            items = list(value.strip("[] ").split(",") if isinstance(value, str) else value)
            if len(items) != len(self.default):
                raise ValueError
            return tuple(float(self._number(item)) for item in items)
        number = self._number(value)
        if self.type is int and number != int(number):
            raise ValueError
        return self.type(number)

    def _number(self, value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, str | Real):
            raise TypeError
        number = int(value) if isinstance(value, Integral) else float(value)
        low, high = -math.inf if self.low is None else self.low, math.inf if self.high is None else self.high
        if not (math.isfinite(number) and low <= number <= high):
            raise ValueError
        return number


def parameter(
    default: Value,
    description: str,
    *,
    unit: str = "",
    low: float | None = None,
    high: float | None = None,
    choices: tuple[str, ...] = (),
    live: bool = True,
) -> Value:
    """Declare a field of a `Parameters` class. A `live` one can change while the node runs."""
    return field(default=default, metadata={"declaration": (description, unit, low, high, choices, live)})


@dataclass(frozen=True)
class Parameters:
    """A group of parameters that checks itself. A subclass extends `__post_init__` with rules across fields."""

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            object.__setattr__(self, name, declared.check(getattr(self, name)))

    @classmethod
    def declared(cls) -> dict[str, Parameter]:
        return {item.name: Parameter(item.name, item.default, *item.metadata["declaration"]) for item in fields(cls)}

    def updated(self: Group, values: Mapping[str, Any]) -> Group:
        """A copy with those of `values` that belong to this group."""
        declared = self.declared()
        return replace(self, **{name: value for name, value in values.items() if name in declared})


def is_misspelling(name: str, known: str) -> bool:
    """A slip of the hand, but not a word of its own such as `mode` for `model`, or `base_frame` for `head_frame`."""
    name = name.lower()
    similar = len(name) > 4 and difflib.SequenceMatcher(None, name, known).ratio() > 0.85
    return similar or sorted(name) == sorted(known)


def refuse_unknown(names: Iterable[str], known: Iterable[str]) -> None:
    """Report the first misspelt name, with the nearest right one."""
    known = list(known)
    for name in names:
        if name not in known:
            nearest = difflib.get_close_matches(name.lower(), known, n=1)
            hint = f"Did you mean '{nearest[0]}'?" if nearest else f"The parameters are: {', '.join(known)}"
            raise InputError(f"There is no parameter '{name}'. {hint}")
