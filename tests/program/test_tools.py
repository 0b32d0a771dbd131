"""The examples, the scaling study and the Spack recipe."""

import ast
import csv
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from driver import BUILD, MPIEXEC, PROGRAM, ROOT, command, deck, run

sys.path.insert(0, str(ROOT / "examples"))
import load_state_dict  # noqa: E402


def test_the_stencil_ends_with_the_same_field_on_any_ranks():
    fields = []
    for ranks in [1, 2, 3, 4]:
        subprocess.run(
            [MPIEXEC, "-n", str(ranks), BUILD / "examples/example_stencil", f"{ranks}.h5"],
            check=True,
            timeout=120,
        )
        with h5py.File(f"{ranks}.h5") as file:
            fields.append(file["u"][...])
    assert fields[0].std() > 0 and all(np.array_equal(field, fields[0]) for field in fields)
    assert "an application wrote it" in run("verify 3.h5").stdout


def test_the_state_dict_loader_keeps_bfloat16_at_two_bytes():
    weight = {"name": "layer/w", "factory": "randn", "size": [3, 4], "dtype": "bf16"}
    constant = {"name": "c", "factory": "full", "fill_value": 1.5, "size": [], "dtype": "bf16"}
    run(f"run {deck(weight, constant)} -o x.h5")
    with h5py.File("x.h5") as file:
        for name in ["layer/w", "c"]:
            bits = load_state_dict.read_array(file[name])
            assert bits.itemsize == 2
            assert np.array_equal(
                (bits.astype("u4") << np.uint32(16)).astype("u4").view("f4"), file[name][...]
            )


def test_the_state_dict_loader_gives_torch_tensors():
    torch = pytest.importorskip("torch")
    weight = {"name": "0/weight", "factory": "randn", "size": [3, 4], "dtype": "bf16"}
    sparse = {"name": "s", "factory": "zeros", "size": [2, 2], "layout": "sparse_csr"}
    run(f"run {deck(weight, sparse)} -o x.h5")
    loaded = load_state_dict.load_state_dict("x.h5")
    assert loaded["0.weight"].dtype == torch.bfloat16 and loaded["s"].layout == torch.sparse_csr


def study(*arguments):
    common = [
        "--program",
        PROGRAM,
        "--deck",
        "deck.toml",
        "--ranks",
        "1",
        "2",
        "--repeats",
        "1",
        "--folder",
        "study",
    ]
    return subprocess.run(
        [sys.executable, "-B", ROOT / "perf/scaling.py", *arguments, *common],
        capture_output=True,
        text=True,
    )


def test_a_weak_study_grows_the_job_and_draws_it():
    deck({"name": "x", "factory": "randn", "size": [8, 1000]})
    assert study("weak").returncode == 0
    rows = list(csv.DictReader(Path("study/weak.csv").read_text().splitlines()))
    assert [(row["work"], row["bytes"]) for row in rows] == [
        (w, b) for w in ["generate", "write"] for b in ["32000", "64000"]
    ]
    assert "ideal" in [element.text for element in ElementTree.parse("study/weak.svg").iter()]


def test_a_strong_study_runs_from_job_files_and_fails_on_a_different_digest():
    deck({"name": "x", "factory": "randn", "size": [8, 1000]})
    assert study("strong", "--write-jobs").returncode == 0
    assert "no report" in study("strong", "--collect").stderr
    for job in Path("study").glob("*.sbatch"):
        subprocess.run(["bash", job], check=True)
    assert study("strong", "--collect").returncode == 0
    report = next(Path("study").glob("*.json"))
    report.write_text(re.sub(r'"digest": "\w+"', '"digest": "0"', report.read_text()))
    assert "digests differ" in study("strong", "--collect").stderr


def test_the_spack_recipe_is_in_step_with_cmake():
    recipe = (ROOT / "spack_repo/kindling/packages/kindling/package.py").read_text()
    cmake = (ROOT / "CMakeLists.txt").read_text()
    texts = {node.value for node in ast.walk(ast.parse(recipe)) if isinstance(node, ast.Constant)}
    assert {text for text in texts if str(text).startswith("KINDLING_")} == set(
        re.findall(r"option\((\w+)", cmake)
    )
    assert re.search(r"project\(kindling VERSION (\S+)", cmake)[1] in texts


def test_a_kokkos_for_another_kind_of_gpu_is_refused_when_configuring():
    Path("KokkosConfig.cmake").write_text("set(Kokkos_VERSION 5.0)\nset(Kokkos_ENABLE_SYCL ON)\n")
    result = subprocess.run(
        ["cmake", "-S", ROOT, "-B", "build", f"-DKokkos_DIR={Path.cwd()}"],
        capture_output=True,
        text=True,
    )
    assert result.returncode != 0 and "this Kokkos has SYCL" in " ".join(result.stderr.split())


def test_the_stencil_ends_all_ranks_when_one_cannot_write():
    faults = command("", ranks=2, faults={"after": 0, "rank": 1})[:-1]
    result = subprocess.run(
        [*faults, BUILD / "examples/example_stencil", "u.h5"],
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert result.returncode == 1 and "No space left" in result.stderr
    assert "Segmentation" not in result.stderr and not Path("u.h5").exists()
