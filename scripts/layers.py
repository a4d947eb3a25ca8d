#!/usr/bin/env python3
"""Checks the includes under a source folder against the table in its layers.txt."""

import graphlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ISO_HEADERS = re.compile(
    r"(assert|ctype|errno|fenv|float|inttypes|limits|math|setjmp|signal|stdalign|stdarg|stdatomic|stdbool|stddef|stdint"
    r"|stdio|stdlib|string|time)\.h|[a-z_]+"
)
INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')
SUFFIXES = {".c", ".h", ".cpp", ".cl"}

Table = dict[str, list[str]]


def read_table(path: Path) -> Table:
    rows = (line.partition("#")[0].partition(":") for line in path.read_text().splitlines())
    return {folder.strip(): uses.split() for folder, _, uses in rows if folder.strip()}


def folders_in(uses: list[str]) -> list[str]:
    return [use for use in uses if not use.startswith("<")]


def reach_of(table: Table) -> dict[str, set[str]]:
    """The folders that each may include. Raises CycleError."""
    reach: dict[str, set[str]] = {}
    graph = {folder: folders_in(uses) for folder, uses in table.items()}
    for folder in graphlib.TopologicalSorter(graph).static_order():
        reach[folder] = {folder}.union(*(reach[use] for use in graph.get(folder, [])))
    return reach


def row_of(file: Path, table: Table) -> str | None:
    return next((str(folder) for folder in file.parents if str(folder) in table), None)


def is_system_header(name: str, in_brackets: bool) -> bool:
    """For a name that is not in the tree. In quotes, it is generated unless the system has it."""
    return not ISO_HEADERS.fullmatch(name) and (in_brackets or Path("/usr/include", name).is_file())


def check_file(root: Path, file: Path, table: Table, reach: dict[str, set[str]]) -> Iterator[str]:
    row = row_of(file, table)
    if row is None:
        yield f"{root / file}: its folder is not in layers.txt"
        return
    libraries = tuple(use.strip("<>") for use in table[row] if use.startswith("<"))
    for number, line in enumerate((root / file).read_text().splitlines(), 1):
        if not (include := INCLUDE.match(line)):
            continue
        where, name = f"{root / file}:{number}", include[2]
        header = next((path for path in (file.parent / name, Path(name)) if (root / path).is_file()), None)
        if header:
            header = (root / header).resolve().relative_to(root.resolve())
            if row_of(header, table) != row and str(header.parent) not in reach[row]:
                yield f"{where}: {row} may not include {header.parent}"
        elif is_system_header(name, include[1] == "<") and not name.startswith(libraries):
            yield f"{where}: {row} may not include the system header {name}"


def check(root: Path) -> Iterator[str]:
    table = read_table(root / "layers.txt")
    try:
        reach = reach_of(table)
    except graphlib.CycleError as error:
        yield f"{root}/layers.txt: there is a cycle: {' -> '.join(reversed(error.args[1]))}"
        return
    for folder in sorted(reach):
        if folder not in table or not (root / folder).is_dir():
            yield f"{root}/layers.txt: {folder} has no row, or is no folder"
    for path in sorted(root.rglob("*")):
        if path.suffix in SUFFIXES:
            yield from check_file(root, path.relative_to(root), table, reach)


if __name__ == "__main__":
    sys.exit("\n".join(check(Path(sys.argv[1]))) or None)
