"""What is in the file, read by h5py and h5dump."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from driver import contents, deck, digests, report, run

MIXED = [
    {"name": "a/normal", "factory": "randn", "size": [301, 1237]},
    {"name": "a/row", "factory": "rand", "size": [1, 100003], "dtype": "bfloat16"},
    {"name": "like", "factory": "full_like", "input": "a/normal", "fill_value": 2.5},
    {"name": "cube", "factory": "randint", "high": 1000, "size": [2, 33, 65], "dtype": "int16"},
    {"name": "image", "factory": "randn", "size": [3, 5, 7, 9], "memory_format": "channels_last"},
    {"name": "order", "factory": "randperm", "n": 5001},
    {"name": "scalar", "factory": "randn", "size": [], "dtype": "complex64"},
    {"name": "nothing", "factory": "randn", "size": [0, 4]},
    {"name": "sparse", "factory": "zeros", "size": [10**6, 10**6], "layout": "sparse_csr"},
]


@pytest.mark.parametrize("engine", ["xorshift64", "mt19937"])
def test_files_are_identical_on_any_ranks_and_threads(engine):
    job = f"run {deck(*MIXED)} --engine {engine} -o x.h5 --force"
    run(job)
    reference = Path("x.h5").read_bytes()
    for ranks, threads in [(1, 1), (1, 2), (2, 1), (3, 2), (7, 1)]:
        assert report(f"{job} --kokkos-num-threads={threads}", ranks=ranks)["ranks"] == ranks
        assert Path("x.h5").read_bytes() == reference
    run("verify x.h5", ranks=3)


@pytest.mark.parametrize("engine", ["xorshift64", "mt19937"])
def test_no_grid_or_io_setting_changes_a_value(engine):
    job = f"run {deck(*MIXED)} --engine {engine} -o x.h5 --force"
    want = digests(job), contents("x.h5")
    for ranks, tuning in [
        (4, "--grid 2x2"),
        (3, "--grid 1x1x3 --compress"),
        (2, "--grid 2 --set io.slab_size=10KB --write-constants"),
        (2, "--grid 1x2 --set io.chunks=false --set io.alignment=4KiB --no-sync"),
        (3, "--set io.collective=true --set io.chunks=[7,100] --set io.hints.striping_factor=4"),
    ]:
        assert (digests(f"{job} {tuning}", ranks=ranks), contents("x.h5")) == want, tuning
        run("verify x.h5")


def test_io_settings_reach_the_file():
    run("randn 2048 2048 -o grid.h5 --grid 1x2 --compress", ranks=2)
    run("randn 2048 2048 -o plain.h5")
    with h5py.File("grid.h5") as grid, h5py.File("plain.h5") as plain:
        assert (grid["tensor"].chunks, grid["tensor"].compression) == ((256, 1024), "gzip")
        assert plain["tensor"].id.get_offset() % 2**20 == 0


def test_other_tensors_do_not_change_a_digest():
    before = digests(f"run {deck(*MIXED)} --discard")
    after = digests(
        f"run {deck({'name': 'new', 'factory': 'rand', 'size': 9}, *MIXED[::-1])} --discard"
    )
    assert after == before | {"new": after["new"]}
    assert digests("randn 301 1237 --stream a/normal --discard")["tensor"] == before["a/normal"]


def test_the_files_own_deck_makes_the_file_again():
    run(
        f"run {deck(*MIXED, {'name': 'c', 'factory': 'kaiming_normal', 'size': [4, 4], 'mode': 'fan_out'})} --seed random -o x.h5"
    )
    with h5py.File("x.h5") as file:
        assert file.attrs["kindling_format"] == 1
        Path("own.toml").write_text(file.attrs["deck"])
    run("run own.toml -o y.h5")
    assert Path("x.h5").read_bytes() == Path("y.h5").read_bytes()


DTYPES = [
    "bool",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "int8",
    "int16",
    "int32",
    "int64",
    "float16",
    "float32",
    "float64",
    "complex64",
    "complex128",
]


def test_h5py_and_h5dump_read_every_dtype():
    ones = [{"name": dtype, "factory": "ones", "size": [2, 3], "dtype": dtype} for dtype in DTYPES]
    steps = {"name": "steps", "factory": "arange", "end": 2, "step": 0.25, "dtype": "bfloat16"}
    for flag in ["", "--write-constants"]:
        run(f"run {deck(*ones, steps, MIXED[-1])} -o x.h5 --force {flag}")
        with h5py.File("x.h5") as file:
            for dtype in DTYPES:
                assert file[dtype].dtype == dtype == file[dtype].attrs["dtype"]
                assert np.array_equal(file[dtype], np.ones((2, 3)))
            assert np.array_equal(file["steps"], np.arange(0, 2, 0.25))
            assert set(file["sparse"]) == {"crow_indices", "col_indices", "values"}
        assert "0, 0.25, 0.5, 0.75, 1," in subprocess.check_output(
            ["h5dump", "-d", "steps", "x.h5"], text=True
        )


def test_a_constant_takes_no_space_and_has_the_digest_of_its_values():
    facts = report("full 1000000 1000000 --fill-value 3 -o x.h5", ranks=2)
    assert (facts["logical_bytes"], facts["generated_bytes"], facts["written_bytes"]) == (
        8 * 10**12,
        0,
        0,
    )
    assert os.path.getsize("x.h5") < 20_000
    with h5py.File("x.h5") as file:
        assert file["tensor"][-1, -1] == 3
    run("verify x.h5", ranks=2)
    assert digests("ones 5000 --dtype int16 --discard") == digests(
        "randint 5000 --low 1 --high 2 --dtype int16 --discard"
    )


@pytest.mark.parametrize("size", ["1 3000000", "3 1000000", "1 700"])
def test_ranks_have_even_shares(size):
    share = report(f"randn {size} --discard", ranks=7)["share_bytes"]
    assert share["max"] - share["min"] <= 0.15 * share["mean"]


def test_as_rank_shares_add_up_to_the_job():
    job = "randn 999 1001 --engine mt19937"
    total = sum(int(digests(f"{job} --as-rank {rank}/3")["tensor"], 16) for rank in range(3))
    assert f"{total % 2**64:016x}" == digests(f"{job} --discard")["tensor"]


@pytest.mark.memory
def test_more_than_two_gibibytes_stream_through_little_memory():
    facts = report(f"randint {2**31 + 2**27} --high 256 --dtype uint8 -o x.h5 --no-sync")
    run("verify x.h5", ranks=2)
    os.remove("x.h5")
    assert facts["peak_resident_bytes"] <= 128 * 2**20
    for phase in ["generate", "digest", "write"]:
        assert 0 < facts["phases"][phase]["seconds"]["max"] < facts["wall_seconds"]


def test_ten_thousand_tensors():
    run(
        f"run {deck({'name': 'g{0..9}/t{0..999}', 'factory': 'randn', 'size': 10})} -o x.h5",
        ranks=2,
    )
    assert "10000 regenerated" in run("verify x.h5", ranks=2).stdout


def test_a_stock_pool_is_verified_by_digest_and_differs_between_ranks():
    run("rand 2 65536 --engine xorshift1024-pool -o x.h5", ranks=2)
    assert "digest only" in run("verify x.h5").stdout
    with h5py.File("x.h5") as file:
        assert abs(np.corrcoef(file["tensor"][...])[0, 1]) < 0.03


def test_like_takes_a_dataset_that_h5py_wrote():
    with h5py.File("theirs.h5", "w") as file:
        file["layer/w"] = np.ones((3, 4), ">f8")
    run("zeros_like theirs.h5:/layer/w -o x.h5")
    with h5py.File("x.h5") as file:
        assert (file["tensor"].shape, file["tensor"].dtype) == ((3, 4), "float64")


@pytest.mark.parametrize("flags", ["", "--compress", "--grid 1x2", "--set io.slab_size=64KiB"])
def test_values_in_channels_last_order_reach_their_places_in_the_file(flags):
    size = [4, 1100, 9, 40]
    last = {"name": "x", "factory": "rand", "size": size, "memory_format": "channels_last"}
    deck(last, top='engine = "mt19937"')
    run(f"run deck.toml -o x.h5 {flags} --time-limit 0s", ranks=2, status=75)
    run(f"run deck.toml -o x.h5 {flags} --resume", ranks=2)
    run("rand 4 9 40 1100 --engine mt19937 -o flat.h5")
    with h5py.File("x.h5") as file, h5py.File("flat.h5") as flat:
        assert np.array_equal(file["x"][...], flat["tensor"][...].transpose(0, 3, 1, 2))
    assert "1 regenerated" in run("verify x.h5").stdout
