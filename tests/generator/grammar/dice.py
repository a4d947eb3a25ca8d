"""Random choices, with a bias of their own for each seed."""

import random
import sys
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

BIASES = (0.03, 0.03, 1, 1, 4)


class Dice(random.Random):
    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self.biases: dict[tuple, list[float]] = {}

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def choice(self, options: Sequence) -> Any:
        """Quicker than the standard one, and the same in every version of Python. So is `randint`."""
        return options[int(self.random() * len(options))]

    def randint(self, low: int, high: int) -> int:
        return low + self.getrandbits(72) % (high - low + 1)

    def weighted(self, totals: list[float]) -> int:
        """The position of one of the weights that have these running totals."""
        return bisect(totals, self.random() * totals[-1])

    def pick(self, *options: Any) -> Any:
        """One of the options that are not False, called if it is a function.

        Each call in the grammar favours other options for each seed, so a kernel repeats a few constructs and omits
        the rest (Groce and others, "Swarm testing", ISSTA 2012).
        """
        caller = sys._getframe(1)
        site = (caller.f_code.co_filename, caller.f_lineno, len(options))
        if not (biases := self.biases.get(site)):
            biases = self.biases[site] = list(accumulate([BIASES[int(self.random() * len(BIASES))] for _ in options]))
        while (option := options[self.weighted(biases)]) is False:
            continue
        return option() if callable(option) else option
