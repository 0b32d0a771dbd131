"""Files as other programs write them: large chunks, filters, links, holes and unusual types."""

import json
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from driver import command, inspected, refusal, run


def others(arguments, **options):
    listed = json.loads(run(f"inspect {arguments} --json", **options).stdout)["others"]
    return {other["name"]: other["note"] for other in listed}


def bytes_read(arguments):
    """A shell's count includes that of the commands it has waited for."""
    script = '"$@" >/dev/null && cat /proc/$$/io'
    counts = subprocess.check_output(["sh", "-c", script, "sh", *command(arguments)], text=True)
    return int(re.search(r"rchar: (\d+)", counts)[1])


def assert_statistics(found, values):
    values = np.asarray(values, "f8")
    assert (found["finite_count"], found["min"], found["max"]) == (
        values.size,
        values.min(),
        values.max(),
    )
    assert (found["mean"], found["std"]) == pytest.approx((values.mean(), values.std()))


@pytest.mark.parametrize("shape", [(1, 1024, 1024), (9, 1024, 1024)])
def test_one_large_compressed_chunk_is_read_once(shape):
    values = np.random.default_rng(0).integers(0, 99, shape).astype("f4")
    with h5py.File("x.h5", "w") as file:
        file.create_dataset("x", data=values, chunks=shape, compression=1)
    if not Path("/proc/self/io").exists():
        pytest.skip("this kernel does not count a process's reads")
    size = Path("x.h5").stat().st_size
    overhead = bytes_read("inspect x.h5 --no-statistics")
    assert (
        0.9 * size
        < bytes_read("inspect x.h5 --plot x.svg --slice 0,:30,:30") - overhead
        < 1.5 * size
    )
    assert_statistics(inspected("x.h5", ranks=2)["x"], values)


def test_a_missing_filter_is_named_and_hides_nothing_else():
    with h5py.File("x.h5", "w") as file:
        file.create_dataset("packed", data=np.zeros(5000), compression="lzf")
        file["plain"] = np.arange(4)
    alone = {"env": {"HDF5_PLUGIN_PATH": "none"}}
    assert set(inspected("x.h5", ranks=2, **alone)) == {"plain"}
    assert "filter 32000, 'lzf'" in others("x.h5", **alone)["packed"]
    assert "filter 32000, 'lzf'" in refusal("inspect x.h5 packed", status=1, ranks=2, **alone)


def test_a_damaged_chunk_fails_and_hides_nothing_else():
    with h5py.File("x.h5", "w") as file:
        broken = file.create_dataset(
            "broken", data=np.arange(900_000), chunks=(1000,), compression=1
        )
        broken.id.write_direct_chunk((899_000,), b"not deflated")
        file["plain"] = np.arange(4)
    assert set(inspected("x.h5", ranks=3, status=1)) == {"plain"}
    assert "cannot read 'broken'" in others("x.h5", status=1)["broken"]


def test_links_are_followed_and_those_that_lead_nowhere_are_told():
    Path("data").mkdir()
    with h5py.File("data/far.h5", "w") as file:
        file["g/v"] = np.arange(5.0)
        file["g/back"] = h5py.ExternalLink("x.h5", "/")
    with h5py.File("data/x.h5", "w") as file:
        file["real/a"] = np.arange(3)
        for name, target in {
            "alias": "/real",
            "one": "/real/a",
            "real/up": "/",
            "self": "/self",
            "gone": "/none",
        }.items():
            file[name] = h5py.SoftLink(target)
        file["far"] = h5py.ExternalLink("far.h5", "/g")
        file["lost"] = h5py.ExternalLink("lost.h5", "/g")
    found = inspected("data/x.h5", ranks=2)
    assert {name: each["max"] for name, each in found.items()} == {
        "real/a": 2,
        "alias/a": 2,
        "one": 2,
        "far/v": 4,
    }
    notes = others("data/x.h5")
    assert {name for name in notes if "cycle" in notes[name]} == {
        "real/up",
        "alias/up",
        "self",
        "far/back",
    }
    assert {name for name in notes if "dangling" in notes[name]} == {"gone", "lost"}
    assert list(inspected("data/x.h5 far/v")) == ["far/v"] and list(
        inspected("data/x.h5 alias")
    ) == ["alias/a"]
    assert "'/g' in 'lost.h5', which is dangling" in refusal("inspect data/x.h5 lost")


def test_groups_that_all_link_to_one_another_have_a_short_listing():
    with h5py.File("x.h5", "w") as file:
        for group in range(12):
            file[f"{group}/x"] = [group]
            for other in range(12):
                file[f"{group}/to{other}"] = h5py.SoftLink(f"/{other}")
    assert len(inspected("x.h5 --no-statistics")) == 12 * 12


def test_unwritten_chunks_cost_nothing():
    with h5py.File("x.h5", "w") as file:
        file.create_dataset("x", (10**6, 10**6), "f4", chunks=(100, 300), fillvalue=2)[
            -100:, -100:
        ] = 7
    found = inspected("x.h5 --plot x.svg", ranks=2)["x"]
    assert (found["finite_count"], found["min"], found["max"]) == (10**12, 2, 7)
    assert found["histogram"]["counts"][-1] == 100 * 100


@pytest.mark.parametrize("seed", range(8))
def test_partly_written_datasets_match_numpy(seed):
    random = np.random.default_rng(seed)
    shape = tuple(random.integers(300, 700, 2))
    limits = [shape, (None, shape[1]), (shape[0], None), (None, None)][seed % 4]
    with h5py.File(
        "x.h5", "w", libver=("earliest", "v110") if seed < 4 else ("v110", "v110")
    ) as file:
        x = file.create_dataset(
            "x",
            shape,
            ">i4",
            chunks=tuple(random.integers(9, 40, 2)),
            maxshape=limits,
            fillvalue=seed,
        )
        for row, column in [*random.integers(0, 290, (5, 2)), np.subtract(shape, 9)]:
            x[row : row + 9, column : column + 9] = random.integers(-50, 50, (9, 9))
        values = x[...]
    assert_statistics(inspected("x.h5", ranks=3 if seed == 0 else None)["x"], values)


def test_a_virtual_dataset_reads_the_sources_that_are_there():
    Path("data").mkdir()
    with h5py.File("data/part.h5", "w") as file:
        file["x"] = np.arange(12.0).reshape(3, 4)
    part = h5py.VirtualSource("part.h5", "x", (3, 4))
    small = h5py.VirtualLayout((9, 9), "f8")
    small[0:6:2, :4] = small[1:7:2, 2:6] = small[6:, 5:] = part
    huge = h5py.VirtualLayout((10**6, 10**6), "f8")
    huge[:3, :4] = part
    huge[3:] = h5py.VirtualSource("lost.h5", "x", (10**6 - 3, 10**6))
    with h5py.File("data/x.h5", "w") as file:
        file.create_virtual_dataset("small", small, fillvalue=-1)
        file.create_virtual_dataset("huge", huge, fillvalue=-1)
    with h5py.File("data/x.h5") as file:
        values = file["small"][...]
    found = inspected("data/x.h5 --plot x.svg", ranks=2)
    assert_statistics(found["small"], values)
    assert (found["huge"]["finite_count"], found["huge"]["min"], found["huge"]["max"]) == (
        10**12,
        -1,
        11,
    )
    result = run("inspect data/x.h5 huge --slice 2:4,2:5 --no-statistics")
    assert (
        "'lost.h5'" in result.stderr
        and "[[10., 11., -1.],\n        [-1., -1., -1.]]" in result.stdout
    )


def test_long_work_shows_progress():
    with h5py.File("x.h5", "w") as file:
        file.create_dataset("x", (2**40,), "u1", external=[("/dev/zero", 0, 2**40)])
    with subprocess.Popen(command("inspect x.h5"), stderr=subprocess.PIPE, text=True) as job:
        line = job.stderr.readline()
        job.kill()
    assert "% of 2.00 TiB" in line


def test_a_slice_alone_reads_no_more():
    with h5py.File("x.h5", "w") as file:
        file.create_dataset("x", (2**20, 2**20), "u1", external=[("/dev/zero", 0, 2**40)])
    assert (
        run("inspect x.h5 --slice 5,0:4 --no-statistics").stdout
        == "tensor([0, 0, 0, 0], dtype=torch.uint8)\n"
    )
    assert inspected("x.h5 --no-statistics")["x"]["finite_count"] is None


@pytest.mark.parametrize(
    ("members", "dtype"),
    [
        ([("real", "f8"), ("imag", "f8")], "complex128"),
        ([("imag", ">f4"), ("real", ">f4")], "complex64"),
        ([("real", "i4"), ("imag", "i4")], "complex128"),
        ([("re", "f4"), ("im", "f4")], "complex64"),
    ],
)
def test_complex_numbers_of_other_programs_are_read(members, dtype):
    values = np.zeros(2, members)
    imaginary, real = sorted(values.dtype.names)
    values[real], values[imaginary] = [1, 2], [-3, -4]
    with h5py.File("x.h5", "w") as file:
        file["z"] = values
    found = inspected("x.h5 --slice :")["z"]
    assert (found["dtype"], found["slice"]["values"]) == (dtype, [[1, -3], [2, -4]])


def test_bitfields_are_unsigned_integers():
    with h5py.File("x.h5", "w") as file:
        bits = h5py.h5d.create(file.id, b"bits", h5py.h5t.STD_B16BE, h5py.h5s.create_simple((2,)))
        bits.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([1, 65000], "<u2"), h5py.h5t.STD_B16LE)
    found = inspected("x.h5 --slice :")["bits"]
    assert (found["dtype"], found["slice"]["values"]) == ("uint16", [1, 65000])


def test_a_dataset_shows_its_own_attributes():
    run("zeros 3 -o x.h5")
    own = {
        "units": "m\x1b²",
        "step": 7,
        "axes": ["x", "y"],
        "frame": [[1.5, 0], [0, 2]],
        "on": True,
        "none": [],
    }
    with h5py.File("x.h5", "r+") as file:
        file["tensor"].attrs.update(
            own | {"fixed": np.array([b"ab", b"c"]), "record": np.zeros((), "i4,f4")}
        )
    assert inspected("x.h5")["tensor"]["attributes"] == own | {"fixed": ["ab", "c"], "record": None}
    text = run("inspect x.h5").stdout
    assert re.search("attribute units +m\ufffd²\n", text) and re.search(
        r"attribute axes +\[x, y\]", text
    )
