"""The package in a CUDA build, on the simulated device."""

import os

import pytest

pytestmark = pytest.mark.skipif(
    "SIMULATED_GPU_LIBRARY" not in os.environ, reason="needs the cuda configuration"
)

START = """
        import ctypes, os, pickle, kindling as kd
        cuda = ctypes.CDLL(os.environ["SIMULATED_GPU_LIBRARY"], ctypes.RTLD_GLOBAL)
        def current():
            cuda.cudaGetDevice(ctypes.byref(device := ctypes.c_int()))
            return device.value
        def has_context(device):
            cuda.cuDevicePrimaryCtxGetState(device, None, ctypes.byref(active := ctypes.c_int()))
            return active.value == 1
"""


@pytest.fixture(autouse=True)
def four_gpus(monkeypatch):
    monkeypatch.setenv("SIMULATED_GPUS", "4")


def test_it_takes_the_current_gpu_and_ends_without_a_word(script):
    program = """
        cuda.cudaSetDevice(3)
        kd.randn(3)
        assert current() == 3
        kept = kd.randn(3, device="cuda")
        assert kept.device == "cuda:3" and kd.available_devices() == ["cpu", "cuda:3"]
        assert not has_context(0)
    """
    assert script(START + program) == ""


def test_no_call_changes_the_current_gpu(script):
    program = """
        kd.zeros(1)
        cuda.cudaSetDevice(2)
        x = kd.randn(4, 4, device="cuda")
        for call in (
            lambda: x.to("cpu"), lambda: repr(x), x.tolist, lambda: x[0, 0].item(), x.__dlpack__,
            lambda: x[1:].to(kd.float64), lambda: kd.zeros(5, pin_memory=True), kd.synchronize, kd.empty_cache,
            lambda: kd.empty(100 << 20, dtype=kd.uint8, device="cuda"), lambda: kd.zeros_like(x),
            lambda: kd.tensor([1.0], device="cuda"), lambda: kd.write("x.h5", {"x": x}),
            lambda: kd.recipe.randn(9).materialize(device="cuda"), lambda: pickle.loads(pickle.dumps(x)),
            lambda: kd.recipe.randn(9)[kd.arange(3, device="cuda")], lambda: kd.normal(x, 1.0),
            lambda: kd.empty_strided((2,), (2,), device="cuda"), lambda: kd.tensor(x),
            lambda: kd.read("x.h5", "x"), lambda: kd.randn(4, 4, out=x),
        ):
            call()
            assert current() == 2
    """
    script(START + program)


def test_a_rank_of_torchrun_leaves_the_first_gpu_alone(script, monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "2")
    program = """
        assert kd.zeros(1, device="cuda").device == "cuda:2"
        assert [has_context(device) for device in range(4)] == [False, False, True, False]
    """
    script(START + program)


def test_without_a_gpu_the_cpu_works_and_the_rest_raises(script, monkeypatch):
    monkeypatch.setenv("SIMULATED_GPUS", "0")
    program = """
        import pytest
        assert kd.available_devices() == ["cpu"] and kd.ones(3, pin_memory=True).tolist() == [1] * 3
        kd.synchronize(), kd.empty_cache()
        open("deck.toml", "w").write('[[tensor]]\\nname = "x"\\nfactory = "randn"\\nsize = [9]')
        for call in (lambda: kd.zeros(0, device="cuda"), lambda: kd.ones(3).to("cuda"), lambda: kd.run("deck.toml", "x.h5")):
            with pytest.raises(kd.Error, match="cannot use a GPU"):
                call()
        kd.run("deck.toml", "x.h5", overrides={"device": "cpu"})
        kd.write("y.h5", {"x": kd.recipe.randn(9)})
    """
    script(START + program)


def test_a_forked_child_is_refused_the_gpu(script):
    program = """
        import pytest
        inherited = kd.ones(3, device="cuda")
        if os.fork() == 0:
            with pytest.raises(kd.Error, match="cannot use a GPU"):
                kd.ones(3, device="cuda")
            os._exit(0)
        assert os.wait()[1] == 0
    """
    script(START + program)
