"""Values as people type them are taken where they have one reading, and refused where two."""

import os
import shlex

import h5py
import pytest
from driver import deck, generated, refusal, report, run

SIZES = {
    "1_000": [1000],
    "2, 3": [2, 3],
    "2 x 3": [2, 3],
    "(2, 3)": [2, 3],
    "[2 3]": [2, 3],
    "2 ,3,": [2, 3],
    "2, 300": [2, 300],
    "3,224,224": [3, 224, 224],
    "32,3,224,224": [32, 3, 224, 224],
    "1024,768": [1024, 768],
    "[1,500]": [1, 500],
    "0x3": [0, 3],
    "0x10x2": [0, 10, 2],
    "4 064": [4, 64],
    "2.0 3.0": [2, 3],
    "1e16": [10**16],
    "1.234567890123456789e18": [1234567890123456789],
}


@pytest.mark.parametrize("typed", SIZES)
def test_sizes(typed):
    assert report(f"zeros {typed} --dtype int8 --discard")["tensors"][0]["shape"] == SIZES[typed]


REFUSED = {
    "randn '[1,000,000]'": "thousands",
    "randn '(1,000, 3)'": "thousands",
    "randn '(1,000,' '3)'": "thousands",
    "randn 1,048,576": "thousands",
    "randn 2,500x3": "thousands",
    "randn 1 000 000": "thousands",
    "randn 1.000": "thousands",
    "randn 0x10": "hexadecimal",
    "randn '[0xFF, 3]'": "hexadecimal",
    "randn 1e19": "between -2^63 and 2^63",
    "randn 1.5": "expected an integer, got",
    "normal 0.0 1.0 5": "--mean and --std",
    "uniform -1 1 5": "--low and --high",
    "bernoulli 0.5 9": "--p",
    "randn 9 --discard --time-limit 55:00": "hours and minutes, or minutes and seconds",
    "randn 9 --discard --time-limit 1:2:3:4": "expected a time",
    "randn" + " 6" * 12: "would show 2176782336 values",
}


@pytest.mark.parametrize("typed", REFUSED)
def test_what_is_ambiguous_or_impossible_says_so(typed):
    assert REFUSED[typed] in refusal(shlex.split(typed))


def test_thousands_in_a_deck_get_advice():
    with open("deck.toml", "w") as file:
        file.write('[[tensor]]\nname = "x"\nfactory = "ones"\nsize = [1,000,000]')
    assert "without commas" in refusal("run deck.toml --discard")


@pytest.mark.parametrize(
    ("typed", "meanings"),
    [
        ("normal 5 2 100", ["--mean 5 --std 2 100", "5x2x100"]),
        ("normal 0 1 5", ["--mean 0 --std 1 5", "0x1x5"]),
        ("uniform 1 10 100", ["--low 1 --high 10 100", "1x10x100"]),
        ("exponential 2 100", ["--lambd 2 100", "2x100"]),
        ("gaussian_field 8 8 --len-scale 8 2", ["--len-scale 8x2"]),
        ("gaussian_field --len-scale 8 2 8 8", ["--len-scale 8x2"]),
        ("randn 8 8 --compress 4 -o x.h5", ["--compress=4"]),
        ("randn -o x.h5 --compress 4 8 8", ["--compress=4"]),
        ("gaussian_field 8 8 --periodic 0", ["--periodic=false"]),
        ("randn 8 --seed 1 8", ["splits the size"]),
        ("ones 2 2 -o x.h5 --origin -0,5", ["-0.5", "-0x5"]),
        ("gaussian_field 8 8 8 --len-scale 1,5x2", ["1.5", "1x5"]),
    ],
)
def test_a_number_with_two_meanings_is_refused_and_both_are_offered(typed, meanings):
    message = refusal(typed)
    assert all(meaning in message for meaning in meanings) and not os.listdir()


def test_the_spellings_that_are_offered_have_one_meaning():
    assert generated("normal 5x2x100").shape == generated("randn 5 2 100").shape == (5, 2, 100)
    assert generated("normal --mean 5 --std 2 100").shape == (100,)
    assert generated("normal 5 2 100 --std 2").shape == (5, 2, 100)
    assert report("randn 8 8 --compress=4 -o x.h5")["io"]["compression"] == 4


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("full 2 --fill_value 1_000.5", "full 2 --fill-value 1000.5"),
        ("full 2 --fill_value=-1 --kokkos_num_threads=1", "full 2 --fill-value -1"),
        ("randn 2 --seed 1_000 --stream a_b", "randn 2 --seed 1000 --stream=a_b"),
        ("kaiming_normal 2 3 --nonlinearity conv2d", "kaiming_normal 2 3 --nonlinearity linear"),
        (
            "kaiming_uniform 2 3 --nonlinearity conv_transpose2d",
            "kaiming_uniform 2 3 --nonlinearity linear",
        ),
    ],
)
def test_other_spellings(typed, plain):
    assert run(typed).stdout == run(plain).stdout


@pytest.mark.parametrize(
    ("limit", "status"),
    [("00:55:00", 0), ("1-0", 0), ("0-00:01", 0), ("2hours", 0), ("00:00:00", 75), ("0-0:0:0", 75)],
)
def test_times(limit, status):
    assert run(f"randn 999999 -o x.h5 --time-limit {limit}", status=status).stdout


def test_bytes():
    deck({"name": "x", "factory": "randn", "size": 2**21})
    for typed in ["4Mi", "4096Ki", '"4_194_304"']:
        assert report(f"run deck.toml --discard --set io.slab_size={typed}")["slab_bytes"] == 2**22


def test_nothing_far_off_is_suggested():
    deck({"name": "x", "factory": "randn", "size": 1, "units": "m"})
    for typed in [
        "run deck.toml --discard",
        "multinomial 3",
        "kaiming_normal 2 2 --nonlinearity gaussian",
    ]:
        message = refusal(typed)
        assert "did you mean" not in message and "Valid: " in message
    assert "did you mean '--time-limit'" in refusal("randn 2 --time 5s")


def test_braces_in_the_name_of_a_file():
    for name in ["{0..3}.h5", "0.h5", "1.h5"]:
        with h5py.File(name, "w") as file:
            file["t"] = file["t0"] = file["t1"] = [0.0] * len(name)
    assert report("zeros_like ./{0..3}.h5:/t --discard")["tensors"][0]["shape"] == [9]
    like = {"name": "m{0..1}", "factory": "zeros_like"}
    for source, size in [("{0..3}.h5:/t{0..1}", 9), ("{0..1}.h5:/t", 4)]:
        tensors = report(f"run {deck(like | {'input': source})} --discard")["tensors"]
        assert [tensor["shape"] for tensor in tensors] == [[size]] * 2


@pytest.mark.parametrize(
    ("ends", "dtype", "values"),
    [
        ("-1.7e308 1.7e308", "float64", [-1.7e308, -8.5e307, 0, 8.5e307, 1.7e308]),
        ("1.7e308 -1.7e308", "float64", [1.7e308, -1.7e308]),
        (f"0 {2**63 - 1}", "int64", [0, 2**62, 2**63 - 1]),
        (f"{2**63 - 1} {1 - 2**63}", "int64", [2**63 - 1, 0, 1 - 2**63]),
        (f"{2**53 + 1} {2**53 + 1}", "int64", [2**53 + 1] * 2),
    ],
)
def test_linspace_stays_between_its_ends(ends, dtype, values):
    run(f"linspace {ends} {len(values)} --dtype {dtype} -o x.h5")
    with h5py.File("x.h5") as file:
        assert file["tensor"][...].tolist() == values
