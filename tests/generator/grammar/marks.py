"""Marks in a kernel's text, around each part that can be made simpler without making the kernel illegal."""

import re
from dataclasses import dataclass

OPEN, MIDDLE, CLOSE = "\x01", "\x02", "\x03"
MARK = re.compile(f"{OPEN}([^{MIDDLE}]*){MIDDLE}|{CLOSE}")


@dataclass(frozen=True)
class Part:
    text: str  # with its marks
    simplest: str


def replaceable(text: str, simplest: str) -> str:
    return f"{OPEN}{simplest}{MIDDLE}{text}{CLOSE}"


def optional(text: str) -> str:
    return replaceable(text, "")


def unmarked(text: str) -> str:
    return MARK.sub("", text)


def parts(text: str) -> list[Part]:
    found, opened = [], []
    for mark in MARK.finditer(text):
        if mark[0] != CLOSE:
            opened.append(mark)
        else:
            first = opened.pop()
            found.append(Part(text[first.start() : mark.end()], first[1]))
    return found
