"""Parameters that are lists of values, or datasets of other files."""

import json
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from driver import contents, deck, files, generated, refusal, report, run, start, wait_until

PERTURBED = {"name": "tensor", "factory": "normal", "mean": "restart.h5:/T", "std": 0.5}


def restart(size=(30, 40, 50), dtype="f8", **options):
    values = np.random.default_rng(3).uniform(0, 100, size).astype(dtype)
    with h5py.File("restart.h5", "w") as file:
        file.create_dataset("T", data=values, **options)
    return values


def change_restart():
    with h5py.File("restart.h5", "r+") as file:
        file["T"][-1, -1, -1] += 1


def carried_deck(path):
    with h5py.File(path) as file:
        return file.attrs["deck"]


@pytest.mark.parametrize(
    ("keys", "wanted"),
    [
        ({"values": [0.1, -0.0, 1e30]}, np.float32([0.1, -0.0, 1e30])),
        ({"values": [0.1, 2, "nan"], "dtype": "float64"}, np.array([0.1, 2, np.nan])),
        ({"values": [[1, 2], [3, 2**62 + 1]]}, np.int64([[1, 2], [3, 2**62 + 1]])),
        ({"values": [1, 2, 3], "size": [1, 3, 1], "dtype": "half"}, np.half([[[1], [2], [3]]])),
        ({"values": [str(2**64 - 1)], "dtype": "uint64"}, np.uint64([2**64 - 1])),
        ({"values": [True, False]}, np.array([True, False])),
        ({"values": ["1+2j", 3]}, np.complex64([1 + 2j, 3])),
        ({"values": 7}, np.int64(7)),
        ({"values": [], "size": [0, 3]}, np.zeros((0, 3), np.float32)),
        ({"values": list(range(50_000))}, np.arange(50_000)),
    ],
)
def test_a_tensor_holds_its_listed_values_and_so_does_the_files_deck(keys, wanted):
    deck({"name": "tensor", "factory": "tensor"} | keys)
    for _ in range(2):
        found = generated("run deck.toml")
        assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
        assert found.tobytes() == wanted.tobytes()
        run("verify generated.h5", ranks=2)
        Path("deck.toml").write_text(carried_deck("generated.h5"))


@pytest.mark.parametrize("dtype", [None, "float64"])
def test_a_parameter_may_be_a_list(dtype):
    tensor = {"name": "tensor", "factory": "normal"} | ({"dtype": dtype} if dtype else {})
    deck(tensor | {"mean": [[0.1], [0.2]], "std": [0, 0, 0]})
    found = generated("run deck.toml")
    assert np.array_equal(found, np.array([[0.1] * 3, [0.2] * 3], dtype or "float32"))
    run("verify generated.h5")


@pytest.mark.parametrize(
    ("keys", "part"),
    [
        ({"factory": "tensor"}, "tensor needs values"),
        ({"factory": "tensor", "values": [[1, 2], [3]]}, "expected a list of 2 after 2 values"),
        ({"factory": "tensor", "values": [1, [2]]}, "expected a number after 1 values"),
        ({"factory": "tensor", "values": [1, 2], "size": [3]}, "size [3] needs 3 values, got 2"),
        ({"factory": "tensor", "values": ["0,5"]}, "expected a number, got '0,5'"),
        ({"factory": "tensor", "values": [300], "dtype": "uint8"}, "uint8"),
        ({"factory": "normal", "std": [1, -1]}, "expected every std in"),
        ({"factory": "normal", "std": []}, "the list is empty"),
        ({"factory": "normal", "size": [4, 3], "std": [1, 2]}, "does not broadcast to [4, 3]"),
        ({"factory": "normal", "mean": "restart.h5:T"}, "a dataset in a file is FILE:/DATASET"),
        ({"factory": "normal", "mean": "restart.h5:/U"}, "restart.h5:/U"),
        ({"factory": "normal", "mean": "none.h5:/T"}, "none.h5:/T': its file is missing"),
        ({"factory": "normal", "mean": "deck.toml:/T"}, "not a whole HDF5 file"),
        ({"factory": "bernoulli", "p": "restart.h5:/T"}, "expected every p in [0, 1]"),
    ],
)
def test_bad_values_are_refused_by_name(keys, part):
    restart((2, 2, 2))
    deck({"name": "x"} | keys)
    assert part in refusal("run deck.toml -o x.h5", ranks=2)
    assert "x.h5" not in files()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"dtype": ">f4"},
        {"dtype": "i2"},
        {"chunks": (1, 40, 50), "compression": "gzip"},
        {"chunks": (7, 7, 7), "shuffle": True, "fletcher32": True},
    ],
)
def test_a_deck_perturbs_an_existing_state(options):
    state = restart(**options)
    field = {"factory": "gaussian_field", "dtype": "float64", "len_scale": 3, "stream": "noise"}
    deck(PERTURBED | field, field | {"name": "noise", "size": list(state.shape)})
    for ranks, flags in [(1, ""), (3, "--set io.slab_size=32KiB"), (2, "--method mpiio")]:
        run(f"run deck.toml -o x.h5 --force {flags}", ranks=ranks)
        with h5py.File("x.h5") as file:
            assert np.array_equal(file["tensor"], state + 0.5 * file["noise"][...])
    assert "2 regenerated" in run("verify x.h5", ranks=2).stdout


def test_a_state_may_have_one_step_of_time():
    state = restart((1, 5, 1, 7))
    deck(PERTURBED | {"factory": "gaussian_field", "size": [5, 6, 7], "std": 0})
    assert np.array_equal(generated("run deck.toml"), np.broadcast_to(state[0], (5, 6, 7)))
    assert "1 regenerated" in run("verify generated.h5", ranks=2).stdout


def test_the_recipe_records_the_inputs_digest_also_of_several_files():
    run("rand 500 600 --name T -o restart.h5 --files 2", ranks=2)
    deck(PERTURBED)
    run("run deck.toml -o x.h5", ranks=3)
    with h5py.File("x.h5") as file, h5py.File("restart.h5") as given:
        recorded = json.loads(file["tensor"].attrs["recipe"])["mean"]
        assert recorded["digest"] == given["T"].attrs["digest"].decode()
    assert (recorded["file"], recorded["name"]) == ("restart.h5", "/T")


@pytest.mark.memory
def test_an_input_of_any_size_takes_little_memory():
    with h5py.File("restart.h5", "w") as file:
        file.create_dataset("T", (10**5,) * 3, "f4", fillvalue=300)
    deck(PERTURBED)
    assert "PiB" in run("run deck.toml -o x.h5 --dry-run").stdout
    facts = report("run deck.toml --as-rank 7/10000000")
    assert facts["generated_bytes"] > 300 << 20 and facts["peak_resident_bytes"] < 100 << 20


@pytest.mark.parametrize(
    ("spoil", "part"),
    [
        (change_restart, "has changed since"),
        (lambda: restart((30, 40, 1)), "has changed since"),
        (lambda: os.remove("restart.h5"), "its file is missing"),
    ],
)
def test_resume_and_verify_say_that_an_input_is_missing_or_has_changed(spoil, part):
    restart()
    deck(PERTURBED, {"name": "other", "factory": "randn", "size": 9})
    job = "run deck.toml -o stopped.h5 --set io.slab_size=16KiB"
    run("run deck.toml -o x.h5")
    run(f"{job} --time-limit 0s", status=75)
    spoil()
    message = refusal(f"{job} --resume", ranks=2)
    assert part in message and "restart.h5:/T" in message
    result = run("verify x.h5", ranks=2, status=1)
    assert part in result.stderr and "'tensor': its digest is right, but" in result.stderr
    assert "1 regenerated, 0 by digest only, 0 not checked, 1 wrong" in result.stdout
    run("verify x.h5 --digests")
    run("inspect x.h5 tensor")
    Path("again.toml").write_text(carried_deck("x.h5"))
    assert part in refusal("run again.toml -o again.h5")
    restart()
    run(f"{job} --resume", ranks=2)
    assert contents("stopped.h5") == contents("x.h5")


def test_a_change_during_the_job_ends_it():
    restart((200, 100, 100))
    deck(PERTURBED)
    job = start("run deck.toml -o x.h5 --set io.slab_size=64KiB", faults={"delay": 30_000})
    wait_until(lambda: "x.h5.journal" in files())
    os.utime("restart.h5", (0, 0))
    assert "has changed during the job" in job.communicate(timeout=60)[1]
    assert job.returncode == 1 and "x.h5" not in files()


def test_the_output_finds_its_input_from_anywhere_and_after_both_have_moved():
    restart()
    deck(PERTURBED)
    os.makedirs("case/out")
    for name in ("restart.h5", "deck.toml"):
        shutil.move(name, "case")
    job = "run deck.toml -o out/x.h5 --set io.slab_size=16KiB"
    run(f"{job} --time-limit 0s", status=75, prefix=["env", "-C", "case"])
    os.rename("case", "moved")
    run(f"{job} --resume", prefix=["env", "-C", "moved"])
    os.symlink("moved/out/x.h5", "link.h5")
    for path in ("moved/out/x.h5", "link.h5"):
        assert "1 regenerated" in run(f"verify {path}").stdout


def test_an_input_is_not_replaced_by_the_output():
    state = restart()
    deck(PERTURBED)
    assert "is an input of this job" in refusal("run deck.toml -o restart.h5 --force")
    assert contents("restart.h5")["T"] == state.tobytes()


@pytest.mark.parametrize(
    ("attribute", "part"),
    [("scale_factor", "its values are packed"), ("_FillValue", "missing values, marked by 7")],
)
def test_numbers_that_stand_for_others_are_refused(attribute, part):
    restart(dtype="i2")
    with h5py.File("restart.h5", "r+") as file:
        file["T"].attrs[attribute] = np.int16(7)
    deck(PERTURBED)
    assert part in refusal("run deck.toml -o x.h5", ranks=2)
