import os
import re
from pathlib import Path

import h5py
import pytest
from driver import deck, files, refusal, report, run

# As PyTorch prints them.
PRINTED = {
    "randn 2 3 --seed 42 --engine mt19937": "tensor([[ 0.3367,  0.1288,  0.2345],\n        [ 0.2303, -1.1229, -0.1863]])",
    "arange 3": "tensor([0, 1, 2])",
    "arange 1 -1 -.5": "tensor([ 1.0000,  0.5000,  0.0000, -0.5000])",
    "linspace 0 1 --steps 3 --dtype double": "tensor([0.0000, 0.5000, 1.0000], dtype=torch.float64)",
    "eye 1 2 --requires-grad": "tensor([[1., 0.]], requires_grad=True)",
    "full 2 --fill-value -inf": "tensor([-inf, -inf])",
    "full --fill-value 1-2j": "tensor(1.-2.j)",
    "ones 2x3 --device meta": "tensor(..., device='meta', size=(2, 3))",
}


@pytest.mark.parametrize("arguments", PRINTED)
def test_printing(arguments):
    result = run(arguments)
    assert (result.stdout, result.stderr) == (PRINTED[arguments] + "\n", "")


def test_a_huge_tensor_prints_once_on_any_ranks():
    text = run("randn 1000000 1000000").stdout
    assert text.count("...") == 7 and run("randn 1000000 1000000", ranks=3).stdout == text


def test_every_factory_is_a_subcommand():
    with h5py.File("in.h5", "w") as file:
        file["x"] = [[1.0, 2.0]]
    listed = re.findall(r"^  (\w+) ", run("--help").stdout.split("Factories:")[1], re.MULTILINE)
    needs = {
        "full": "--fill-value 1",
        "randint": "--high 5",
        "poisson": "--rate 2",
        "embedding": "--padding-idx 1",
    }
    needs |= dict.fromkeys(["linspace", "logspace"], "--steps 2")
    assert len(listed) == 32
    for name in listed:
        operands = "in.h5:/x" if name.endswith("_like") else "3" if name == "randperm" else "2 3"
        operands = "2x3" if name == "exponential" else operands
        assert run(
            f"{name} {operands} {needs.get(name.removesuffix('_like'), '')}"
        ).stdout.startswith("tensor([")


REFUSED = {
    "radn 2": "did you mean 'randn'",
    "randn 2 --dtpe half": "did you mean '--dtype'",
    "randn 2 --dtype int8": "floating-point",
    "randn two": "size: expected an integer, got 'two'",
    "randn 2 --seed 1.5": "--seed: expected a seed",
    "randint 2": "needs high",
    "normal 2 --mean x": "kindling: --mean: expected a number",
    "full 2 --fill-value x": "kindling: --fill-value: expected a number",
    "arange x": "kindling: arange: end: expected a number",
    "randn 2 --as-rank a/2": "kindling: --as-rank: expected an integer",
    "randn 2 --report r.json": "only printing",
    "randn 2 -o x.h5 --force --resume": "contradicts",
    "randn 2 -o x.h5 --discard": "no meaning with --discard",
    "randn 2 -o x.pt": "writes HDF5",
    "randn 2 -o x.h5 --report x.h5": "overwrite",
    "randn 2 -o x.h5 --grid 2x2": "--grid: expected a grid whose entries multiply",
    "randn 2 -o x.h5 --time-limit 55": "unit",
    "randn 2 -o x.h5 --name a//b": "--name: the name 'a//b' has",
    "randn 2 -o .": "not a regular file",
    "randn 2 --device tpu": "this build has",
    "randn 2 --engine mt19937 --stream a": "cannot fork",
    "randn 2 --kokkos-num-threads=many": "--kokkos-num-threads: expected an integer",
    "randn 4294967296 4294967296": "overflows",
    "zeros_like missing.h5:/x": "No such file",
    "run missing.toml --discard": "No such file",
}


@pytest.mark.parametrize("arguments", REFUSED)
def test_bad_arguments_are_refused(arguments):
    assert REFUSED[arguments] in refusal(arguments)
    assert files() == []


def test_an_existing_file_is_kept_unless_forced():
    Path("x.h5").write_text("precious")
    assert "--force" in refusal("randn 2 -o x.h5", ranks=3)
    assert "not a whole HDF5 file" in refusal("randn 2 -o x.h5 --resume")
    assert "needs an output" in refusal(f"run {deck({'name': 'a', 'factory': 'ones', 'size': 1})}")
    assert Path("x.h5").read_text() == "precious" and files() == ["deck.toml", "x.h5"]
    run("randn 2 -o x.h5 --force")
    run("verify x.h5")


def test_ranks_share_the_cores_and_kokkos_stays_silent(monkeypatch):
    for name in ["OMP_NUM_THREADS", "OMP_PROC_BIND", "KOKKOS_DISABLE_WARNINGS"]:
        monkeypatch.delenv(name, raising=False)
    cores = len(os.sched_getaffinity(0))
    for ranks in [None, 2, 3]:
        facts = report("randn 9 --discard", ranks=ranks)
        assert facts["ranks"] * facts["threads"] <= max(cores, facts["ranks"])
    # MPI itself may have something to say of the machine's network.
    messages = run("randn 9 -o x.h5", ranks=2).stderr
    assert not re.search("kindling|kokkos|omp_|hdf5", messages, re.IGNORECASE)
    assert run("info", ranks=2).stdout.count("SIMD target") == 1
