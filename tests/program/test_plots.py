"""What `inspect --plot` draws, read back from its SVG."""

import re
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from driver import inspected, run


def plotted(values, flags=""):
    with h5py.File("x.h5", "w") as file:
        file["x"] = values
    run(f"inspect x.h5 --plot x.svg {flags}")
    return ElementTree.parse("x.svg")


def labels(picture):
    return [element.text for element in picture.iterfind(".//{*}text")]


def darkness_and_size(picture):
    """Of each cell of the heat map, and of the map on the page."""
    group = picture.find(".//*[@class='cells']")
    cells = {}
    for path in group:
        for column, row, length in re.findall(r"M(\d+) (\d+)h(\d+)", path.get("d")):
            for step in range(int(length)):
                cells[int(row), int(column) + step] = 255 - int(path.get("stroke")[3:5], 16)
    shape = np.add(max(cells), 1)
    scale = np.array(re.search(r"scale\((\S+) (\S+)\)", group.get("transform")).groups(), float)
    return np.array([cells[place] for place in np.ndindex(*shape)]).reshape(shape), shape * scale[
        ::-1
    ]


def test_the_whole_middle_plane_is_drawn_in_proportion_with_axes():
    values = np.zeros((5, 400, 800), "f4")
    values[2, 300:, 600:] = 1
    picture = plotted(values)
    darkness, (height, width) = darkness_and_size(picture)
    expected = np.zeros((192, 192), bool)
    expected[144:, 144:] = True
    assert np.array_equal(darkness > 100, expected) and width / height == pytest.approx(2, 1e-4)
    assert {"[2,0:400,0:800]", "dimension 1", "dimension 2", "200", "600"} <= set(labels(picture))


@pytest.mark.parametrize(
    ("shape", "plane"),
    [((9, 8, 3), "[0:9,0:8,1]"), ((9, 1, 8), "[0:9,0,0:8]"), ((7,), "[0:7]"), ((), "[]")],
)
def test_the_plane_passes_over_short_dimensions(shape, plane):
    assert plane in labels(plotted(np.ones(shape)))


def test_a_log_scale_spreads_decades_evenly():
    values = np.logspace(-12, 0, 64 * 64).reshape(64, 64)
    picture = plotted(values, "--log")
    assert np.unique(darkness_and_size(picture)[0][:, 0]).size > 50
    assert {"1e-10", "1e-06", "1"} <= set(labels(picture))
    assert np.unique(darkness_and_size(plotted(values))[0][:, 0]).size < 15
    histogram = inspected("x.h5 --log")["x"]["histogram"]
    assert histogram["counts"] == np.histogram(values, histogram["edges"])[0].tolist() == [128] * 32


@pytest.mark.parametrize("flags", ["", "--log"])
def test_extreme_values_give_finite_coordinates_and_distinct_ticks(flags):
    largest = np.finfo("f8").max
    cases = [
        [-largest, largest],
        [5e-324, largest],
        [5e-324, 1e-323],
        [1, 1 + 2**-52],
        [1e9, 1e9 + 1],
        [0, 0],
        [np.nan, 1],
        [np.inf],
        [2**64 - 1, 2**64 - 2],
        [1j, 0],
    ]
    with h5py.File("x.h5", "w") as file:
        file.update({str(number): values for number, values in enumerate(cases)})
    run(f"inspect x.h5 --plot x.svg {flags}")
    picture = ElementTree.parse("x.svg")
    assert not [
        value
        for element in picture.iter()
        for value in element.attrib.values()
        if re.search("nan|inf", value)
    ]
    assert "1000000001" in labels(picture)
