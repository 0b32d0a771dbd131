"""Starts the gloo ranks."""

import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
LOCAL = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}


@pytest.mark.parametrize("ranks", [1, 2, 4])
def test_shards_equal_the_unsharded_model(ranks):
    shared = LOCAL | {"WORLD_SIZE": str(ranks)}
    command = [sys.executable, "-B", Path(__file__).with_name("sharded.py")]
    running = [subprocess.Popen(command, env=shared | {"RANK": str(r)}) for r in range(ranks)]
    try:
        assert [each.wait(timeout=200) for each in running] == [0] * ranks
    finally:
        for each in running:
            each.kill()


def test_gpt2_has_the_unsharded_weights_and_first_loss():
    pytest.importorskip("transformers")
    if not hasattr(torch.cpu.Stream, "record_event"):
        pytest.skip("this PyTorch cannot run FSDP2 on a CPU")
    example = Path(__file__).parents[2] / "examples/gpt2_fsdp.py"
    torchrun = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    alone, *sharded = (
        subprocess.check_output([sys.executable, "-B", *launcher, example], env=LOCAL, timeout=300)
        for launcher in ([], [*torchrun, "--nproc-per-node=2"], [*torchrun, "--nproc-per-node=4"])
    )
    assert sharded == [alone, alone]
    assert abs(float(alone.split()[-1]) - math.log(50257)) < 0.5  # it knows no token yet
