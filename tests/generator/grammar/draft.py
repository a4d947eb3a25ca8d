"""The state of a kernel that is being made, and the tables in which the other modules list what they can make."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from .dice import Dice
from .intervals import Index
from .kinds import Record, Type
from .program import Declaration, Memory
from .ranges import Range

# The share of seeds that enable each feature.
FEATURES: dict[str, float] = {}
# Those whose statements the whole group must reach together.
COOPERATIVE: set[str] = set()


def feature(name: str, share: float, cooperative: bool = False) -> str:
    FEATURES[name] = share
    if cooperative:
        COOPERATIVE.add(name)
    return name


ALWAYS = feature("", 1)


@dataclass(frozen=True)
class Production:
    make: Callable
    feature: str
    weight: float
    fits: Callable[["Place"], object]


STATEMENTS: list[Production] = []
SOURCES: list[Production] = []


def statement(name: str, weight: float = 1, fits: Callable = lambda p: True, loose: bool = False) -> Callable:
    """Lists a function from a place to a statement. With `loose`, it keeps loose values out of exact memory."""

    def suits(p: "Place") -> object:
        return (loose or not p.is_loose) and (p.is_convergent or name not in COOPERATIVE) and fits(p)

    return lambda make: STATEMENTS.append(Production(make, name, weight, suits)) or make


def source(name: str, weight: float = 1, fits: Callable = lambda p: True) -> Callable:
    """Lists a function from a place and a type to an expression of that type, which has no effect."""
    return lambda make: SOURCES.append(Production(make, name, weight, fits)) or make


@dataclass(frozen=True)
class Array:
    name: str
    element: Type | Record
    count: int


@dataclass(frozen=True)
class Variable:
    name: str
    type: Type
    is_loose: bool


@dataclass
class Scope:
    """What belongs to one function."""

    is_kernel: bool
    variables: list[Variable] = field(default_factory=list)
    cursors: list[Index] = field(default_factory=list)  # variables that keep within their bounds
    arrays: list[Array] = field(default_factory=list)
    assigned: set[str] = field(default_factory=set)  # of the variables

    def copy(self) -> "Scope":
        return Scope(self.is_kernel, [*self.variables], [*self.cursors], [*self.arrays], {*self.assigned})


class Draft:
    def __init__(self, dice: Dice, enabled: list[str], ranges: list[Range]) -> None:
        self.dice = dice
        self.enabled = enabled
        self.used: set[str] = set()
        self.ranges = ranges  # one for each launch; none is larger than the first
        self.limits = ranges[0].size  # of the work-items that do not return at once
        self.declarations: dict[str, Declaration] = {}
        self.memories: dict[str, Memory] = {}
        self.kept: dict[Any, Any] = {}  # what modules make once, or use again
        self.types: list[Type] = []
        self.budget = 0  # of statements
        self.names = self.arguments = 0
        self.needs_version_2 = not ranges[0].is_uniform
        self.sub_group_size = 16
        self.productions = {id(table): self.weighted(table) for table in (STATEMENTS, SOURCES)}

    def weighted(self, table: list[Production]) -> tuple[list[Production], list[float]]:
        """With running totals of their weights, in an order that does not depend on that of the imports."""
        entries = sorted((e for e in table if e.feature in self.enabled), key=lambda e: (e.feature, e.make.__name__))
        return entries, list(accumulate(entry.weight * self.dice.choice((0.3, 1, 3)) for entry in entries))

    @property
    def cooperates(self) -> bool:
        return not COOPERATIVE.isdisjoint(self.enabled)

    def uses(self, name: str, probability: float = 1) -> bool:
        """Whether to use a feature now."""
        wanted = name in self.enabled and self.dice.chance(probability)
        if wanted:
            self.used.add(name)
        return wanted

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def declare(self, name: str, text: str = "", parameter: str = "", values: Iterable[str] = ()) -> str:
        self.declarations[name] = Declaration(name, text, parameter, tuple(values))
        return name

    def argument(self, stem: str, type: object, values: str | list[str]) -> str:
        values = [values] * len(self.ranges) if isinstance(values, str) else values
        self.arguments += 1
        return self.declare(self.name(stem), parameter=str(type), values=values)

    def once(self, key: object, make: Callable) -> Any:
        if key not in self.kept:
            self.kept[key] = make()
        return self.kept[key]

    def some(self, key: object, make: Callable, reuse: float = 0.5) -> Any:
        """One of those made under this key, or a new one."""
        made = self.once(key, list)
        if made and (self.dice.chance(reuse) or len(made) >= 12):
            return self.dice.choice(made)
        new = make()
        made.append(new)
        return new


@dataclass(frozen=True)
class Jump:
    text: str
    must_agree: bool  # it leaves code that the group must run together


@dataclass(frozen=True)
class Place:
    """Where a statement or an expression stands."""

    draft: Draft
    scope: Scope
    depth: int = 0  # of statements
    nesting: int = 0  # of expressions in addresses and arguments
    repeats: int = 1  # about how often a work-item may come here
    is_convergent: bool = True  # the whole group comes here together
    is_loose: bool = False  # the reference skips it, as OpenCL leaves its values open
    counters: tuple[Index, ...] = ()
    jumps: tuple[Jump, ...] = ()
    shared: tuple[Array, ...] = ()  # what the group has filled, and nobody writes now

    @property
    def dice(self) -> Dice:
        return self.draft.dice

    @property
    def pick(self) -> Callable:
        return self.draft.dice.pick

    @property
    def range(self) -> Range:
        return self.draft.ranges[0]

    def chance(self, probability: float) -> bool:
        return self.draft.dice.chance(probability)

    def but(self, **changes: Any) -> "Place":
        # Several times as quick as dataclasses.replace.
        other = object.__new__(Place)
        vars(other).update(vars(self), **changes)
        return other

    def inside(self, is_uniform: bool = False, **changes: Any) -> "Place":
        return self.but(depth=self.depth + 1, is_convergent=self.is_convergent and is_uniform, **changes)

    def nested(self) -> "Place":
        return self.but(nesting=self.nesting + 1)

    def start(self) -> "Place":
        """For the initialiser of a variable, which sees nothing that changes."""
        return Place(self.draft, Scope(self.scope.is_kernel), depth=-1, nesting=2)

    @property
    def is_start(self) -> bool:
        return self.depth < 0

    def produce(self, table: list[Production], *arguments: object) -> str:
        entries, totals = self.draft.productions[id(table)]
        while not (entry := entries[self.dice.weighted(totals)]).fits(self):
            continue
        self.draft.used.add(entry.feature)
        return entry.make(self, *arguments)
