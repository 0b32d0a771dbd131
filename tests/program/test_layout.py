"""The rules of docs/development.md on how the source is laid out."""

import re

import pytest
from driver import ROOT

LAYERS = [
    "base",
    "backend",
    "tensor",
    "fill",
    "random",
    "recipe",
    "factories",
    "autograd",
    "ops",
    "distributed",
    "job",
    "hdf5",
    "analysis",
    "deck",
    "app",
]


def code_in(folder):
    return {
        str(path.relative_to(ROOT / folder)): path.read_text()
        for path in sorted((ROOT / folder).rglob("*"))
        if path.suffix in (".cpp", ".hpp", ".inc")
    }


PRIVATE = code_in("src")
CODE = PRIVATE | code_in("include")


def layer_of(name):
    folder = name.removeprefix("kindling/").split("/")[0].removesuffix(".hpp")
    if folder in LAYERS:
        return LAYERS.index(folder)
    # The headers that users include, and those in kindling/kokkos/, only build on the layers.
    return max(layer_of(other) for other in includes_of(name) if other in CODE)


def includes_of(name):
    return re.findall(r'^#include [<"](.*)[>"]', CODE.get(name, ""), re.MULTILINE)


def reaches(name, pattern):
    """Whether the file includes, at any depth, a header that matches."""
    seen, unseen = set(), [name]
    while unseen:
        new = set(includes_of(unseen.pop())) - seen
        seen |= new
        unseen += new
    return any(re.match(pattern, header) for header in seen)


def test_includes_point_up_the_list_of_layers():
    pairs = [(name, other) for name in CODE for other in includes_of(name) if other in CODE]
    assert len(pairs) > 500
    assert [pair for pair in pairs if layer_of(pair[1]) > layer_of(pair[0])] == []
    assert [pair for pair in pairs if pair[0] not in PRIVATE and pair[1] in PRIVATE] == []


def test_the_manual_lists_the_same_layers():
    manual = (ROOT / "docs/development.md").read_text()
    assert re.findall(r"^\| `(\w+)/` \|", manual, re.MULTILINE) == LAYERS


@pytest.mark.parametrize(("header", "first"), [("mpi.h", "distributed"), ("hdf5.h", "hdf5")])
def test_no_layer_knows_a_library_before_its_own(header, first):
    assert min(layer_of(name) for name in CODE if reaches(name, header)) == LAYERS.index(first)


def test_only_the_listed_kernel_files_include_kokkos():
    cmake = (ROOT / "src/CMakeLists.txt").read_text()
    listed = " ".join(re.findall(r"set\(\w*kernel_sources(.*?)\)", cmake, re.DOTALL)).split()
    sources = [name for name in PRIVATE if name.endswith(".cpp")]
    assert {name for name in sources if reaches(name, "Kokkos")} == set(listed)


def test_only_the_table_tells_engines_apart():
    naming = {
        name for name, text in PRIVATE.items() if re.search(r"\bEngine::(?!xorshift64\b)", text)
    }
    assert naming == {"random/engine_table.cpp"}
    for name in PRIVATE:
        for header in includes_of(name):
            folder = re.match(r"random/(?!transforms)\w+/", header)
            assert not folder or name.startswith((folder[0], "random/engine_table")), name


def test_a_command_is_short_and_uses_only_what_another_front_end_can():
    for name in [name for name in PRIVATE if name.endswith("_command.cpp")]:
        assert len(CODE[name].splitlines()) < 100
        allowed = r"app/|base/|deck/|analysis/|hdf5/(side_file|xdmf)"
        assert [h for h in includes_of(name) if h in PRIVATE and not re.match(allowed, h)] == []


def test_every_file_opens_with_its_job():
    files = CODE | code_in("tests") | code_in("examples") | code_in("perf")
    assert [name for name, text in files.items() if not re.match(r"// \S", text)] == []


def test_no_two_hdf5_calls_are_left_to_an_unspecified_order():
    assert [name for name, text in CODE.items() if re.search(r"\)\s*\|\s*H5", text)] == []
