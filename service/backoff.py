"""Exponential back-off, for whatever is tried again."""

from dataclasses import dataclass


@dataclass
class Backoff:
    """Pauses in seconds that grow by `factor`, from `first` to `longest`."""

    first: float = 0.25
    longest: float = 8.0
    factor: float = 2.0

    def __post_init__(self) -> None:
        self._pause: float = self.first

    def next(self) -> float:
        pause, self._pause = self._pause, min(self.factor * self._pause, self.longest)
        return pause

    def reset(self) -> None:
        self._pause = self.first
