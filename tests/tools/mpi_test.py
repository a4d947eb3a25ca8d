"""The MPI sample, with all its ranks on this machine."""

import json
import os
import re
from pathlib import Path

import pytest

# Shared memory and the loopback interface are all that Open MPI may use, and it looks for no display or device.
LOCAL_ONLY = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "HWLOC_COMPONENTS": "-gl,-opencl",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}


@pytest.fixture
def heat(run, build, unsanitized):
    def heat(ranks, binding, *more, **settings):
        launch = ("mpirun", "-np", str(ranks), "--oversubscribe", "--use-hwthread-cpus", "--bind-to", binding)
        done = run(*launch, build / "samples/heat_mpi", "301", "25", *more, env=LOCAL_ONLY | settings)
        assert "(Weft)" in done.stdout and "The results are right." in done.stdout
        return done

    return heat


def checksum(done):
    return re.search(r"Checksum: (\w+)", done.stdout)[1]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="two ranks need two CPUs")
def test_each_rank_keeps_to_its_cpus(heat):
    two = heat(2, "hwthread")
    first, second = re.findall(r"Rank \d: 1 compute units, threads on CPUs (\d+)\n", two.stdout)
    assert first != second
    assert checksum(two) == checksum(heat(1, "none"))


def test_ranks_share_a_cache_and_a_binary(run, heat):
    run("weft", "compile", Path(__file__).parents[2] / "samples/heat_mpi/heat.cl", "-o", "heat.bin")
    cold, warm = (heat(3, "none", "heat.bin", WEFT_LOG="2", WEFT_TIER="1") for _ in range(2))
    assert json.loads(run("weft", "cache", "--json").stdout)["entries"] > 0
    assert "compiler" in cold.stderr and "compiler" not in warm.stderr
    assert checksum(cold) == checksum(warm)
