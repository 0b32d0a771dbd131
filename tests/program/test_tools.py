"""The examples, the reference page, and the recipe and citation of the release."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from driver import BUILD, MPIEXEC, ROOT, command, deck, run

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


def test_the_reference_page_is_that_of_the_headers():
    written = subprocess.check_output(
        [sys.executable, "-B", ROOT / "scripts/dev/write_reference.py"], text=True
    )
    assert written == (ROOT / "docs/reference.md").read_text(), "run scripts/dev/write_reference.py"
    assert (
        "XdmfReport write_xdmf(const std::string& path, const XdmfOptions& options = {});"
        in written
        and "private:" not in written
    )


def test_the_spack_recipe_is_in_step_with_cmake():
    recipe = (ROOT / "spack_repo/kindling/packages/kindling/package.py").read_text()
    cmake = (ROOT / "CMakeLists.txt").read_text()
    texts = {node.value for node in ast.walk(ast.parse(recipe)) if isinstance(node, ast.Constant)}
    assert {text for text in texts if str(text).startswith("KINDLING_")} == set(
        re.findall(r"option\((\w+)", cmake)
    )
    assert re.search(r"project\(kindling VERSION (\S+)", cmake)[1] in texts


def test_the_citation_and_the_python_package_are_of_this_version():
    version = run("--version").stdout.split()[1]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()
    assert f'\nversion = "{version}"\n' in (ROOT / "pyproject.toml").read_text()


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
