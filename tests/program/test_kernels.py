"""Values by id in an application's kernels: the pool's specification, bounds, and the example."""

import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from driver import BUILD, MPIEXEC, run
from stream_model import box_muller, call_key, key_of_id, state

CHECKED = BUILD / "tests/consumer_checked"


def test_a_keyed_pool_follows_the_specification():
    key = call_key(2026, "pool")
    lines = subprocess.check_output([CHECKED, "print"], text=True).splitlines()
    assert len(lines) == 1500
    for number, line in enumerate(lines, 5_000_000_000):
        w = [state(key_of_id(key, number), n) for n in range(13)]
        unit = [(word >> 11) / 2**53 for word in w]
        first, second, third = (
            box_muller(unit[at] + 2**-53, unit[at + 1], which)
            for at, which in [(4, 0), (4, 1), (7, 0)]
        )
        words = line.split()
        assert list(map(int, words[:3])) == [
            w[0],
            7 + (w[1] * 993 >> 64),
            3 + ((w[2] << 64 | w[3]) * (2**63 - 4) >> 128),
        ]
        reals = [first, unit[6], second + 0.3, 1.7 * third + 0.3, 0.7 * unit[9], 2 * unit[10] - 0.3]
        assert list(map(float, words[3:9])) == pytest.approx(reals, abs=1e-14, rel=0)
        assert float(words[9]) == (w[11] >> 40) / 2**24
        assert float(words[10]) == pytest.approx((w[12] >> 40) / 2**23 - 0.3, abs=2e-7)


@pytest.mark.parametrize("mode", ["stray-index", "stray-id"])
def test_bounds_checking_catches_what_is_out_of_range(mode):
    result = subprocess.run([CHECKED, mode], capture_output=True, text=True)
    assert result.returncode != 0
    # The simulated GPU has no assert, and names the call instead.
    assert re.search("out of range|expected ids in|__assertfail", result.stderr)


def test_the_particles_end_in_the_same_file_on_any_ranks_at_the_baths_temperature():
    on_gpu = "Cuda" in run("info").stdout
    for ranks in [1, 2] if on_gpu else [1, 2, 3, 7]:
        program = [MPIEXEC, "-n", str(ranks), BUILD / "examples/example_particles", f"{ranks}.h5"]
        printed = subprocess.check_output(program, text=True, timeout=300)
        assert Path(f"{ranks}.h5").read_bytes() == Path("1.h5").read_bytes()
    with h5py.File("2.h5") as file:
        x, v = file["x"][...], file["v"][...]
    assert x.shape == v.shape == (20_000, 3) and x.min() >= 0 and x.max() <= 10
    temperature = np.mean(v**2)
    assert temperature == pytest.approx(1.5, rel=4 * np.sqrt(2 / v.size))
    assert float(re.search(r"temperature ([\d.]+)", printed)[1]) == pytest.approx(temperature, 1e-5)
