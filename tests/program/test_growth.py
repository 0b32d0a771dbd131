"""Jobs with many names, attributes or links between tensors cost no more than their size."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from driver import contents, deck, digests, files, refusal, report, run

X = {"name": "x", "factory": "randn", "size": [50, 1000]}


def test_a_dataset_is_read_once_for_all_its_names():
    sizes = []
    for count in [200, 2000]:
        run(f"run {deck(X, {'name': f'again{{1..{count}}}', 'alias': 'x'})} -o x.h5 --force")
        found = report("verify x.h5")
        assert found["read_bytes"] == 200_000 and len(found["tensors"]) == count + 1
        text = run("inspect x.h5 --json").stdout
        assert len({tensor["mean"] for tensor in json.loads(text)["tensors"]}) == 1
        sizes.append(len(text))
    assert sizes[1] < 11 * sizes[0]


@pytest.mark.memory
def test_a_deck_whose_ranges_would_pass_the_limit_is_refused_before_they_are_expanded():
    table = Path(deck(X | {"name": "x{1..10000}"})).read_text()
    Path("deck.toml").write_text(table + f'attributes = {{ text = "{"a" * 10**6}" }}')
    assert "1 GiB at most" in refusal(
        "run deck.toml -o x.h5", prefix=["prlimit", "--data=1000000000"]
    )


@pytest.mark.parametrize("flags", ["", "--compress"])
@pytest.mark.parametrize("layout", ["strided", "sparse_coo"])
def test_thousands_of_attributes_reach_h5py_through_a_stop(flags, layout):
    attributes = {f"key{i}": i for i in range(3000)}
    many = X if layout == "strided" else X | {"factory": "zeros", "layout": layout}
    table = Path(deck(X | {"name": "first", "size": [2000, 1000]}, many)).read_text()
    listed = ", ".join(f"{key} = {value}" for key, value in attributes.items())
    Path("deck.toml").write_text(f"{table}attributes = {{ {listed} }}")
    job = f"run deck.toml -o x.h5 --set io.slab_size=16KiB {flags}"
    run(f"{job} --time-limit 0s", status=75)
    run(f"{job} --resume", ranks=2)
    with h5py.File("x.h5") as file:
        assert (
            attributes.items() <= {k: v for k, v in file["x"].attrs.items() if "key" in k}.items()
        )
    run("run deck.toml -o plain.h5 --set tensor.x.attributes={}")
    assert contents("x.h5") == contents("plain.h5")
    run("verify x.h5")


def chain(length, **keys):
    first = X | {"name": "t0"}
    later = {"name": f"t{{1..{length}}}", "factory": "normal", "mean": f"t{{0..{length - 1}}}"}
    branch = {"name": "branch", "factory": "normal", "mean": "t1", "dtype": "float64"}
    return deck(first, later | keys, branch, top="io.slab_size = '16KiB'")


def test_each_tensor_of_a_chain_is_made_from_the_one_before():
    run(f"run {chain(63, std=0)} -o x.h5", ranks=3)
    with h5py.File("x.h5") as file:
        assert all(np.array_equal(file[f"t{i}"], file["t0"]) for i in range(64))


@pytest.mark.parametrize("flags", ["", "--compress", "--grid 1x2", "--set io.collective=true"])
def test_a_chain_has_the_values_of_its_recipes_however_it_is_stopped_and_shared(flags):
    wanted = digests(f"run {chain(6)} --discard --set io.slab_size=1MiB")
    job = f"run deck.toml -o x.h5 {flags}"
    run(f"{job} --time-limit 0s", status=75, ranks=2)
    assert digests(f"{job} --resume", ranks=2 if "grid" in flags else 3) == wanted
    # Alone, the last has to make all that came before it.
    with h5py.File("x.h5") as file, h5py.File("last.h5", "w") as last:
        file.copy("t6", last)
    assert report("verify last.h5")["tensors"][0]["checked"] == "values"


def test_more_attributes_than_hdf5_can_index_are_refused():
    lines = "".join(f"key{i} = 1\n" for i in range(65_001))
    Path("deck.toml").write_text(f"{Path(deck(X)).read_text()}[tensor.attributes]\n{lines}")
    assert "65000 attributes at most" in refusal("run deck.toml -o x.h5")
    assert files() == ["deck.toml"]
