import unicodedata
from pathlib import Path

import h5py
import pytest
from driver import ROOT, deck, digests, files, refusal, report, run

CLEAN = """seed = 7
engine = "xorshift64"
[[tensor]]
name = "größe/𝛼" # größe
factory = "randn"
size = [1000, 64]
dtype = "float16"
"""

AS_SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CRCRLF": CLEAN.replace("\n", "\r\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-32": CLEAN.encode("utf-32"),
    "UTF-16BE": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Latin-1 comment": CLEAN.encode() + b"# gr\xf6\xdfe\n",
}
AS_TYPED = [
    ("randn", "RandN"),
    ("xorshift64", "XORSHIFT64"),
    ("float16", "torch.Float16"),
    ("float16", "half"),
    ("[1000, 64]", '"1000x64"'),
    ("[1000, 64]", '"(1000, 64)"'),
    ("[1000, 64]", "[1e3, 64]"),
    ("dtype =", "DType\u00a0="),
    ("seed = 7", 'seed = "7"'),
    ("[[tensor]]", "[tensor]"),
]


def test_decks_as_people_save_and_type_them_give_the_clean_result():
    Path("deck.toml").write_text(CLEAN)
    clean = digests("run deck.toml --discard")
    assert list(clean) == ["größe/𝛼"]
    for how, data in (
        AS_SAVED | {new: CLEAN.replace(old, new).encode() for old, new in AS_TYPED}
    ).items():
        Path("deck.toml").write_bytes(data)
        assert digests("run deck.toml --discard") == clean, how


ANOTHER = '[[tensor]]\nfactory = "zeros_like"\n'
MISTAKES = {
    "key": (CLEAN.replace("dtype", "dtpye"), ":7", "did you mean 'dtype'"),
    "value": (CLEAN.replace("float16", "flaot16"), ":7", "did you mean 'float16'"),
    "factory": (CLEAN.replace("randn", "radnn"), ":5", "did you mean 'randn'"),
    "table": (CLEAN.replace("tensor", "tensors"), ":3", "did you mean '[[tensor]]'"),
    "thousands": (CLEAN.replace("[1000, 64]", '"1,024"'), ":6", "thousands"),
    "fraction": (CLEAN.replace("1000", "1.5"), ":6", "integer"),
    "negative": (CLEAN.replace("1000", "-1"), ":3", "negative"),
    "rank": (CLEAN.replace("1000", "1," * 40 + "1"), ":6", "32 dimensions"),
    "curly quotes": (CLEAN.replace('"randn"', "“randn”"), ":5", "curly"),
    "bare text": (CLEAN.replace('"randn"', "randn"), ":5", "quotes"),
    "decomposed": (CLEAN.replace("ö", "o\u0308"), ":4", "NFC"),
    "late seed": (CLEAN + "seed = 3", ":8", "top of the deck"),
    "duplicate": (CLEAN + ANOTHER + 'name = "größe/𝛼"\ninput = "x"', ":10", "two tensors"),
    "clash": (CLEAN + ANOTHER + 'name = "größe"\ninput = "x"', ":10", "clash"),
    "input": (CLEAN + ANOTHER + 'name = "b"\ninput = "größe/a"', ":8", "did you mean 'größe/𝛼'"),
    "circle": (CLEAN + ANOTHER + 'name = "b"\ninput = "b"', ":8", "circle"),
    "ranges": (CLEAN + ANOTHER + 'name = "b{0..3}"\ninput = "c{0..2}"', ":11", "ranges"),
    "range": (CLEAN.replace("𝛼", "{0-79}"), ":4", "{0..79}"),
    "count": (CLEAN.replace("𝛼", "{0..99999999999}"), ":4", "100000 tensors"),
    "dots": ("a" + ".a" * 50_000 + " = 1", ":1", "deep"),
    "brackets": ("a = " + "[" * 50_000, ":1", "deep"),
    "mean": (CLEAN.replace("randn", "normal") + 'mean = "x"', ":8: mean: expected", "a number"),
    "chunks": (CLEAN + "[io]\nchunks = [0]", ":9: chunks: expected", "above 0"),
    "slab": (CLEAN + '[io]\nslab_size = "3GiB"', ":9: slab_size: expected", "1 GiB"),
    "length": ("#" * 2**25, "", "16 MiB"),
    "returns": ("\r" * 2**23, "", "no [[tensor]]"),
    "empty": ("", "", "no [[tensor]]"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_bad_deck_is_refused_with_its_line_and_cause(mistake):
    text, line, cause = MISTAKES[mistake]
    Path("deck.toml").write_text(text)
    message = refusal("run deck.toml -o x.h5")
    assert f"deck.toml{line}" in message and cause in message
    assert files() == ["deck.toml"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CLEAN.replace("𝛼", "a").encode("latin-1"), "deck.toml:4: is not UTF-8"),
        (CLEAN.encode("utf-16")[:-1], "cut short"),
        (CLEAN.replace("𝛼", "\ud835").encode("utf-16", "surrogatepass"), "damaged"),
    ],
)
def test_letters_that_cannot_be_decoded_are_refused(data, cause):
    Path("deck.toml").write_bytes(data)
    assert cause in refusal("run deck.toml --discard")


def test_python_agrees_on_which_names_are_in_normal_form():
    # A bar on x, a dot on q, a tone on a nasal vowel, and an old Korean syllable have no other form.
    names = ["x\u0304", "q\u0307", "\u025b\u0303\u0301", "\u1113\u1161"]
    assert all(unicodedata.is_normalized("NFC", name) for name in names)
    tensors = [{"name": name, "factory": "rand", "size": 3} for name in names]
    assert run(f"run {deck(*tensors)} --discard").stderr == ""
    for name in ["o\u0308", "\u304b\u3099", "\u1100\u1161", "q\u0307\u0323"]:
        assert not unicodedata.is_normalized("NFC", name)
        assert "NFC" in refusal(f"rand 3 --stream {name} --discard")


# The signs for ohm and angstrom, and Bengali's "ko" in two pieces.
@pytest.mark.parametrize("name", ["\u2126", "\u212b", "\u0995\u09c7\u09be"])
def test_every_name_that_looks_like_another_is_refused(name):
    assert "NFC" in refusal(f"run {deck({'name': name, 'factory': 'rand', 'size': 3})} --discard")


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-16-le"])
def test_utf_16_without_a_mark_is_named(encoding):
    Path("deck.toml").write_bytes(CLEAN.encode(encoding))
    assert "UTF-16 without a byte-order mark" in refusal("run deck.toml --discard")


def test_names_that_are_numbers_mean_the_same_in_the_stored_deck():
    means = {"name": "{1..2}", "factory": "rand", "size": [9]}
    deck(means, {"name": "around{1..2}", "factory": "normal", "mean": "{1..2}", "size": [9]})
    made = digests("run deck.toml -o x.h5")
    with h5py.File("x.h5") as file:
        Path("stored.toml").write_text(file.attrs["deck"])
    assert digests("run stored.toml --discard") == made
    deck(means, {"name": "around", "factory": "normal", "mean": "1", "size": [9]})
    assert "may be a number or the tensor" in refusal("run deck.toml --discard")


def test_ranges_advance_together_and_settings_override():
    deck(
        {"name": "m.{08..10}", "factory": "zeros_like", "input": "q.{3..1}.w", "dtype": "double"},
        {"name": "q.{1..3}.w", "factory": "randn", "size": 4, "stream": "s{0..2}"},
    )
    settings = [
        "--set",
        'tensor."q.3.w".size=[8,8]',
        "--set",
        "tensor.q.2.w.size=5",
        "--set",
        "seed=9",
    ]
    tensors = report(["run", "deck.toml", "--discard", *settings])["tensors"]
    assert [(t["name"], t["shape"]) for t in tensors[:3]] == [
        ("m.08", [8, 8]),
        ("m.09", [5]),
        ("m.10", [4]),
    ]
    assert tensors[3]["digest"] == digests("randn 4 --seed 9 --stream s0 --discard")["tensor"]
    assert "did you mean 'q.1.w'" in refusal("run deck.toml --discard --set tensor.q1.w.size=1")


@pytest.mark.parametrize(
    "path", sorted((ROOT / "inputs").glob("*.toml")), ids=lambda path: path.stem
)
def test_every_shipped_deck_dry_runs(path):
    text = run(["run", path, "--dry-run", "-o", "x.h5"], ranks=2).stdout
    assert text.count("memory per rank") == 1 and "2 ranks" in text
    assert files() == []
