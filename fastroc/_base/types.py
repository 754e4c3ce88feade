"""Types that every package uses."""

from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

IntervalMethod: TypeAlias = Literal["score", "delong"]
