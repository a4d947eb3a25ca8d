"""What the exact memory of a case should hold, from running it as host code."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from processes import Case, Outcome, run_cases, write_cases


def host_source(case: Case, number: int) -> str:
    """With an entry point that takes the addresses of the arguments, and with names that no other case has."""
    parameters = re.search(r"kernel void g_kernel\((.*?)\)", case.text, re.DOTALL)[1]
    types = [re.sub(r"\w+\s*$", "", parameter) for parameter in parameters.split(",") if parameter]
    arguments = ", ".join(f"*({type} *)a[{i}]" for i, type in enumerate(types))
    return re.sub(r"\bg_", f"g{number}_", f"{case.text}void g_enter(void **a) {{ g_kernel({arguments}); }}\n")


@dataclass(frozen=True)
class Reference:
    """Clang compiles the kernel for this machine, with no optimisation and with built-ins of its own."""

    tools: Path

    def attempt(self, cases: list[Case], environment: dict[str, str] | None) -> list[Outcome]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "all.cl").write_text("".join(host_source(case, number) for number, case in enumerate(cases)))
            command = ["clang-22", f"@{self.tools}/reference.options", "-include-pch", self.tools / "reference.pch"]
            command += [
                "all.cl",
                "-shared",
                "-nostdlib",
                "-lm",
                "-lgcc",
                "-fuse-ld=lld",
                "-fintegrated-cc1",
                "-o",
                "all.so",
            ]
            built = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            if built.returncode:
                return [Outcome(error=built.stderr[:1500])] if len(cases) == 1 else self.attempt(cases[:1], environment)
            command = [self.tools / "generator_reference", folder / "all.so"]
            return run_cases(command, write_cases(cases, folder), environment)

    def expect(self, cases: list[Case], environment: dict[str, str] | None = None) -> list[Outcome]:
        outcomes: list[Outcome] = []
        while len(outcomes) < len(cases):
            outcomes += self.attempt(cases[len(outcomes) :], environment)
        return outcomes
