"""What inspect computes, against exact arithmetic and netCDF's own reader, also in damaged files."""

import json
import math
import re
from fractions import Fraction
from pathlib import Path

import h5py
import numpy as np
import pytest
from driver import deck, inspected, logged_calls, refusal, run


def exact_moments(values):
    numbers = [Fraction(value) for value in values.tolist()]
    mean = sum(numbers) / len(numbers)
    reach = max(abs(number - mean) for number in numbers)
    second, third, fourth = (
        float(sum(((number - mean) / reach) ** power for number in numbers) / len(numbers))
        for power in (2, 3, 4)
    )
    deviation = float(Fraction(math.sqrt(second)) * reach)
    return float(mean), deviation, third / second**1.5, fourth / second**2 - 3


@pytest.mark.parametrize("ranks", [None, 3])
def test_moments_are_accurate_wherever_the_values_lie(ranks):
    random = np.random.default_rng(2)
    noise = random.exponential(size=4500)
    arrays = {
        "offset": 1e15 + 8 * noise,
        "drifting": 1e9 + np.sort(noise),
        "times": 1_700_000_000_000_000_000 + (9 * noise).astype("i8"),
        "unsigned": 2**64 - 1 - (9 * noise).astype("u8"),
        "negative": -(2**63) + (9 * noise).astype("i8"),
        "huge": random.uniform(-1, 0.5, 4500) * 1.7e308,
        "tiny": noise * 1e-300,
        "outlier": np.append(noise, 1e30),
    }
    with h5py.File("x.h5", "w") as file:
        file.update(arrays)
    for name, found in inspected("x.h5", ranks=ranks).items():
        values = arrays[name]
        mean, deviation, skewness, kurtosis = exact_moments(values)
        assert found["mean"] == pytest.approx(mean, rel=1e-13, abs=0), name
        assert found["std"] == pytest.approx(deviation, rel=1e-11, abs=0), name
        assert found["skewness"] == pytest.approx(skewness, rel=1e-9, abs=1e-9), name
        assert found["excess_kurtosis"] == pytest.approx(kurtosis, rel=1e-9), name
        assert (found["min"], found["max"]) == (values.min().item(), values.max().item())
        assert sum(found["histogram"]["counts"]) == values.size


def test_a_few_values_keep_their_weight_among_a_trillion():
    with h5py.File("x.h5", "w") as file:
        dataset = file.create_dataset("x", (10**12,), "f8", chunks=(1000,), fillvalue=1e9)
        dataset[5000:6000] = 1e9 + 1000
    found = inspected("x.h5")["x"]
    assert found["finite_count"] == 10**12 and found["mean"] == 1e9 + 1e-6
    assert found["std"] == pytest.approx(1000 * math.sqrt(1e-9 * (1 - 1e-9)), rel=1e-12)


@pytest.mark.parametrize("dtype", ["i1", "u2", "f2", ">f4", "f4", "i8", "c8"])
def test_every_storage_gives_the_same_on_any_threads(dtype):
    random = np.random.default_rng(3)
    values = (20 + 9 * random.normal(size=(70, 130, 91))).clip(0).astype(dtype)
    if values.dtype.kind == "f":
        values[3:9] = np.nan
    storages = {
        "contiguous": {},
        "chunked": {"chunks": (9, 40, 91)},
        "deflated": {"chunks": (9, 40, 50), "compression": "gzip"},
        "shuffled": {"chunks": (9, 40, 50), "compression": "gzip", "shuffle": True},
        "checked": {"chunks": (9, 40, 50), "compression": "gzip", "fletcher32": True},
    }
    with h5py.File("x.h5", "w", userblock_size=1024) as file:
        for name, storage in storages.items():
            file.create_dataset(name, data=values, **storage)
    reals = values.view("f4") if dtype == "c8" else values
    finite = reals[np.isfinite(reals)].astype("f8")
    for threads, ranks in [(1, None), (3, None), (2, 2)]:
        for found in inspected(f"x.h5 --kokkos-num-threads={threads}", ranks=ranks).values():
            assert found["mean"] == pytest.approx(finite.mean(), rel=1e-13)
            assert found["std"] == pytest.approx(finite.std(), rel=1e-12)
            assert found["nan_count"] == reals.size - finite.size
            counts = np.histogram(finite, found["histogram"]["edges"])[0]
            assert found["histogram"]["counts"] == counts.tolist()


def test_only_a_histogram_reads_the_values_again():
    deck(*({"name": name, "factory": "randn", "size": 2**20} for name in "ab"))
    run("run deck.toml -o x.h5")
    for flags, mebibytes in [("", 8), ("--json", 16), ("a", 8), ("a --no-histogram", 4)]:
        run(f"inspect x.h5 {flags}", faults={"log": "calls.log", "log_all": 1})
        reads = [call.bytes for call in logged_calls() if "read" in call.name]
        assert round(sum(reads) / 2**20) == mebibytes, flags
    assert inspected("x.h5 --no-histogram")["a"]["histogram"] is None
    assert "contradicts --plot" in refusal("inspect x.h5 --no-histogram --plot x.svg")


def test_missing_values_are_counted_apart_and_a_scale_is_applied_and_shown():
    with h5py.File("x.h5", "w") as file:
        file["sst"] = np.array([[14, 1e20], [15, 1e20]], "f4")
        file["sst"].attrs["missing_value"] = 1e20
        file["packed"] = np.array([-32767, 100, 300], "i2")
        file["packed"].attrs.update({"_FillValue": -32767, "scale_factor": -0.5, "add_offset": 273})
        file["plain"] = np.array([255, 1], "u1")
        file["plain"].attrs.update({"_FillValue": 511, "scale_factor": "a word"})
    found = inspected("x.h5 --plot x.svg")
    assert (found["sst"]["mean"], found["sst"]["missing_count"]) == (14.5, 2)
    assert [found["packed"][key] for key in ("min", "max", "std")] == [123, 223, 50]
    assert found["plain"]["mean"] == 128 and "e+20" not in Path("x.svg").read_text()
    text = run("inspect x.h5").stdout
    assert re.search(r"inf +missing\n", text) and "times -0.5, plus 273" in text
    run(["ones", "3", "--attributes", "{ scale_factor = 0.02 }", "-o", "universe.h5"])
    assert inspected("universe.h5")["tensor"]["mean"] == 1


@pytest.mark.parametrize("dtype", ["i1", "i2", "u2", "i4", "i8", "u8", "f4", "f8"])
def test_netcdf_library_reads_the_same_values(dtype):
    netcdf = pytest.importorskip("netCDF4")
    random = np.random.default_rng(4)
    kinds = {
        "filled": (7, {}),
        "listed": (None, {"missing_value": np.array([3, 5], dtype)}),
        "packed": (7, {"scale_factor": 0.01, "add_offset": -3.0}),
        "unsigned": (7, {"_Unsigned": "true"} if dtype[0] == "i" else {}),
        "default": (None, {}),
    }
    with netcdf.Dataset("x.h5", "w") as file:
        file.createDimension("x", 9000)
        for name, (fill, attributes) in kinds.items():
            variable = file.createVariable(name, dtype, "x", zlib=True, fill_value=fill)
            written = 9000 if dtype == "i1" else 8000
            variable[:written] = random.integers(-9 * (dtype[0] != "u"), 100, written)
            variable.setncatts(attributes)
    found = inspected("x.h5", ranks=2)
    assert set(found) == set(kinds)
    with netcdf.Dataset("x.h5") as file:
        for name in kinds:
            values = file[name][...].compressed()
            assert found[name]["missing_count"] == 9000 - values.size, name
            assert found[name]["mean"] == pytest.approx(values.astype("f8").mean(), rel=1e-6), name
            assert found[name]["max"] == pytest.approx(values.max().item(), rel=1e-6), name
            assert sum(found[name]["histogram"]["counts"]) == values.size


@pytest.mark.parametrize("victim", ["b", "g"])
@pytest.mark.parametrize("ranks", [None, 2])
def test_commands_go_on_past_an_object_whose_header_is_damaged(victim, ranks):
    deck(*({"name": name, "factory": "randn", "size": 50} for name in ["a", "b", "g/c", "z"]))
    run("run deck.toml -o x.h5")
    with h5py.File("x.h5") as file:
        header = h5py.h5o.get_info(file[victim].id).addr
    with open("x.h5", "r+b") as file:
        file.seek(header)
        file.write(b"\xff" * 16)
    whole = {"a", "z", "g/c" if victim == "b" else "b"}
    result = run("inspect x.h5 --json", status=1, ranks=ranks)
    # Beside a message, Open MPI 5's launcher may cut a piece out of the JSON.
    assert ("kindling: " in result.stderr) == (ranks is None)
    shown = json.loads(result.stdout)
    assert {tensor["name"] for tensor in shown["tensors"]} == whole
    assert [(o["name"], "damaged" in o["note"]) for o in shown["others"]] == [(victim, True)]
    verified = run("verify x.h5", status=1, ranks=ranks)
    assert f"MISMATCH in '{victim}': it is damaged" in verified.stderr
    assert "3 regenerated" in verified.stdout
    assert "damaged" in refusal(f"inspect x.h5 {victim}", status=1, ranks=ranks)
    assert f"leaves out '{victim}': it is damaged" in run("xdmf x.h5").stderr
