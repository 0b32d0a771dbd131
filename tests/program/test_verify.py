"""verify holds each name to the file's own deck, and goes on past damage."""

import json
from pathlib import Path

import h5py
import pytest
from driver import deck, refusal, run

A = {"name": "a", "factory": "randn", "size": [300, 400]}
B = A | {"name": "b"}


def faults_in(path, **options):
    run(f"verify {path} --report report.json", status=1, **options)
    tensors = json.loads(Path("report.json").read_text())["tensors"]
    return {tensor["name"]: tensor["fault"] for tensor in tensors}


def replace_a_tensor(file):
    run("randn 300 400 --seed 9 -o other.h5")
    del file["b"]
    with h5py.File("other.h5") as other:
        other.copy("tensor", file, "b")


def replace_by_plain_data(file):
    del file["b"]
    file["b"] = [1.0]


def swap_two_names(file):
    for old, new in ["ac", "ba", "cb"]:
        file.move(old, new)


def repoint_an_alias(file):
    del file["again"]
    file["again"] = file["b"]


def change_a_spacing(file):
    file["b"].attrs["spacing"] = [2.0, 2.0]


@pytest.mark.parametrize(
    ("change", "wrong"),
    [
        (replace_a_tensor, {"b"}),
        (replace_by_plain_data, {"b"}),
        (swap_two_names, {"a", "b", "again"}),
        (repoint_an_alias, {"again"}),
        (change_a_spacing, {"b"}),
    ],
)
def test_a_name_that_differs_from_the_stored_deck_fails(change, wrong):
    run(f"run {deck(A, B, {'name': 'again', 'alias': 'a'}, top='spacing = 0.5')} -o x.h5")
    with h5py.File("x.h5", "r+") as file:
        file["a"].attrs["added_later"] = 1
    run("verify x.h5")
    with h5py.File("x.h5", "r+") as file:
        change(file)
    assert {name for name, fault in faults_in("x.h5").items() if fault} == wrong


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("engine", ["xorshift64", "xorshift64-pool"])
def test_a_damaged_chunk_leaves_the_other_results(engine, ranks):
    run(f"run {deck(A, B)} -o x.h5 --compress --engine {engine}")
    with h5py.File("x.h5") as file:
        place = file["a"].id.get_chunk_info(0).byte_offset
    with open("x.h5", "r+b") as file:
        file.seek(place + 100)
        file.write(bytes(64))
    faults = faults_in("x.h5", ranks=ranks)
    assert "cannot read" in faults["a"] and faults["b"] is None


def test_an_unfinished_file_gives_no_statistics_and_no_sidecar():
    run(f"run {deck(A)} -o x.h5 --set io.slab_size=64KiB --time-limit 0s", status=75)
    result = run("inspect x.h5.partial", status=1)
    assert "unfinished" in result.stdout + result.stderr and "mean" not in result.stdout
    assert "unfinished" in refusal("xdmf x.h5.partial")


def test_a_shift_that_would_shift_nothing_is_refused():
    run("randn 9 -o x.h5")
    assert "multiple of the number of ranks" in refusal("verify x.h5 --shift 2", ranks=2)
