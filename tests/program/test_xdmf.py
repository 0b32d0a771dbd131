"""The sidecar for ParaView and VisIt, read by VTK and compared with h5py."""

from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from driver import deck, refusal, run


def through_vtk(path):
    """Each array, with the shape of its grid."""
    reader = pytest.importorskip("vtkmodules.vtkIOXdmf2").vtkXdmfReader()
    from vtkmodules.util.numpy_support import vtk_to_numpy

    reader.SetFileName(str(Path(path).resolve()))
    reader.Update()
    output = reader.GetOutputDataObject(0)
    is_several = output.IsA("vtkMultiBlockDataSet")
    arrays = {}
    for grid in map(output.GetBlock, range(output.GetNumberOfBlocks())) if is_several else [output]:
        points = grid.GetPointData()
        for array in map(points.GetArray, range(points.GetNumberOfArrays())):
            arrays[array.GetName()] = vtk_to_numpy(array).reshape(grid.GetDimensions()[::-1]).copy()
    return arrays


def assert_vtk_reads(stem, names):
    arrays = through_vtk(f"{stem}.xdmf")
    assert set(arrays) == set(names)
    with h5py.File(f"{stem}.h5") as file:
        for name, values in arrays.items():
            assert values.squeeze().tolist() == file[name][...].squeeze().tolist(), name


def listed(path):
    return [element.get("Name") for element in ElementTree.parse(path).iter("Attribute")]


@pytest.mark.parametrize("flags", ["", "--compress", "--files 3"])
def test_vtk_reads_every_real_dtype_and_shape(flags):
    shapes = [[7], [1], [3, 5], [5, 1], [2, 3, 4], [1, 1, 6], [4, 1, 2]]
    reals = [
        {"factory": "randn", "dtype": dtype}
        for dtype in ["float16", "bfloat16", "float32", "float64"]
    ]
    signed = [
        {
            "factory": "randint",
            "dtype": f"int{bits}",
            "low": -(2 ** (bits - 1)),
            "high": 2 ** (bits - 1) - 1,
        }
        for bits in [8, 16, 32, 64]
    ]
    unsigned = [
        {"factory": "randint", "dtype": f"uint{bits}", "high": 2 ** min(bits, 62)}
        for bits in [8, 16, 32, 64]
    ]
    kinds = [
        *reals,
        *signed,
        *unsigned,
        {"factory": "bernoulli", "dtype": "bool"},
        {"factory": "ones"},
    ]
    tensors = [
        kind | {"name": f"k{k}/s{s}", "size": shape}
        for k, kind in enumerate(kinds)
        for s, shape in enumerate(shapes)
    ]
    assert "leaves out" not in run(f"run {deck(*tensors)} -o x.h5 --xdmf -q {flags}").stderr
    assert_vtk_reads("x", [tensor["name"] for tensor in tensors])


GOOD = {
    "u<&>\"' \\v": np.arange(6, dtype=">f4").reshape(2, 3),
    "wide": np.array([2**40, 2**63 - 1], "u8"),
}
BAD = {
    "huge": np.array([1, 2**63], "u8"),
    **dict.fromkeys(["θ", "a|b", "a\nb", "a:b", "a "], np.ones(2)),
    "z": np.ones(2, "c8"),
    "four": np.ones((2, 2, 2, 2)),
    "scalar": 1.0,
    "empty": np.ones(0),
    "text": "words",
}


@pytest.fixture
def foreign():
    with h5py.File("x.h5", "w") as file:
        file.update(GOOD | BAD | {"link": h5py.SoftLink("/wide")})


def test_what_readers_get_wrong_is_left_out_with_the_reason(foreign):
    before = Path("x.h5").read_bytes()
    result = run("xdmf x.h5", ranks=2)
    assert result.stdout == "x.xdmf\n" and set(listed("x.xdmf")) == set(GOOD)
    for reason in [
        "'huge': XDMF has no integers from 2^63",
        "and 4 more: viewers need a name",
        "1 to 3 dim",
        "only real",
        "'link': viewers do not follow",
    ]:
        assert reason in result.stderr
    assert Path("x.h5").read_bytes() == before


def test_vtk_reads_the_sidecar_of_an_existing_file(foreign):
    run("xdmf x.h5")
    assert_vtk_reads("x", GOOD)


def test_the_parts_of_a_sparse_tensor_are_no_grids():
    sparse = {"name": "s", "factory": "zeros", "size": [2, 2], "layout": "sparse_csr"}
    assert "'s': XDMF has no sparse" in run(f"run {deck(sparse)} -o x.h5 --xdmf").stderr
    assert listed("x.xdmf") == []


def test_a_sidecar_never_replaces_an_hdf5_file():
    run("ones 3 -o x.h5")
    run("ones 3 -o x.xdmf")
    assert "is an HDF5 file" in refusal("xdmf x.h5", ranks=2)
    assert "would overwrite" in refusal("xdmf x.xdmf")
    assert "No such file" in refusal("xdmf none.h5")


@pytest.mark.parametrize("reader_name", ["vtkIOXdmf2.vtkXdmfReader", "vtkIOXdmf3.vtkXdmf3Reader"])
@pytest.mark.parametrize("sizes", [[4, 5, 6], [4, 5, 6, 3], [5, 6], [5, 6, 3], [6]])
def test_vtk_places_scalars_and_vectors_on_their_grid(reader_name, sizes):
    module, name = reader_name.split(".")
    reader = getattr(pytest.importorskip(f"vtkmodules.{module}"), name)()
    from vtkmodules.util.numpy_support import vtk_to_numpy

    axes = len(sizes) - (sizes[-1] == 3)
    spacing, origin = [0.1, 0.25, 3e-9][-axes:], [7, -1.5, 1e-7][-axes:]
    deck({"name": "u", "factory": "randn", "size": sizes, "spacing": spacing, "origin": origin})
    run("run deck.toml -o x.h5 --xdmf")
    reader.SetFileName(str(Path("x.xdmf").resolve()))
    reader.Update()
    grid = reader.GetOutputDataObject(0)
    values = vtk_to_numpy(grid.GetPointData().GetArray("u"))
    assert values.shape[1:] == tuple(sizes[axes:])
    with h5py.File("x.h5") as file:
        assert np.array_equal(values.reshape(sizes), file["u"])
    # The dataset's last axis is the first that the viewer's grid extends along.
    bounds = np.reshape(grid.GetBounds(), (3, 2))[np.array(grid.GetDimensions()) > 1][::-1]
    ends = np.add(origin, np.multiply(spacing, np.subtract(sizes[:axes], 1)))
    assert bounds == pytest.approx(np.transpose([origin, ends]), rel=1e-12, abs=0)


def test_one_shape_on_two_grids_is_two_grids_and_a_foreign_origin_is_ignored():
    with h5py.File("x.h5", "w") as file:
        file.update(dict.fromkeys("abc", np.ones((2, 3))))
        file["b"].attrs["spacing"] = [2, 3]
        file["c"].attrs.update({"origin": "a laboratory", "spacing": [1, np.nan]})
    run("xdmf x.h5")
    grids = ElementTree.parse("x.xdmf").iter("Grid")
    found = {
        grid.get("Name"): [each.get("Name") for each in grid.iter("Attribute")] for grid in grids
    }
    assert found == {"2 3": ["a", "c"], "2 3 (2)": ["b"]}
