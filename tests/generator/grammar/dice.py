"""Random choices, with a bias of their own for each seed."""

import random
import sys
from bisect import bisect
from itertools import accumulate
from typing import Any


class Dice(random.Random):
    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self.biases: dict[tuple, list[float]] = {}

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, *options: Any) -> Any:
        """One of the options that are not False, called if it is a function.

        Each call in the grammar favours other options for each seed, so a kernel repeats a few constructs and omits
        the rest (Groce and others, "Swarm testing", ISSTA 2012).
        """
        caller = sys._getframe(1)
        site = (caller.f_code.co_filename, caller.f_lineno, len(options))
        if site not in self.biases:
            self.biases[site] = list(accumulate(self.choices((0.03, 0.03, 1, 1, 4), k=len(options))))
        biases, option = self.biases[site], False
        while option is False:
            option = options[bisect(biases, self.random() * biases[-1])]
        return option() if callable(option) else option
