"""The package as a guest in someone's interpreter."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kindling as kd


def test_importing_and_calling_print_nothing_and_pin_nothing(script):
    printed = script(
        """
        import os, sys
        cores = os.sched_getaffinity(0)
        import kindling as kd
        assert len(os.listdir("/proc/self/task")) == 1
        assert not {"numpy", "torch", "mpi4py"} & set(sys.modules)
        kept = kd.randn(1 << 22), kd.recipe.randn(3), kd.Generator()
        assert os.sched_getaffinity(0) == cores
        """
    )
    assert printed == ""


def test_a_forked_child_makes_the_same_values(script):
    script(
        """
        import os, signal, warnings, kindling as kd
        warnings.simplefilter("ignore")
        def last():
            return kd.randn(1 << 23, generator=kd.Generator(1))[-1].item()
        wanted = last()
        if os.fork() == 0:
            signal.alarm(20)
            kd.write("child.h5", {"x": kd.recipe.randn(1 << 22)}, sync=False)
            try:
                kd.randn(1 << 22, generator=kd.Generator(1, "xorshift64-pool"))
            except kd.Error:
                os._exit(last() != wanted or kd.get_num_threads() != 1)
            os._exit(2)
        assert os.wait()[1] == 0 and last() == wanted
        """
    )


def test_ctrl_c_stops_a_job_that_then_resumes(script):
    script(
        """
        import os, pathlib, signal, threading, time, pytest, kindling as kd
        signal.signal(signal.SIGINT, signal.default_int_handler)
        pathlib.Path("long.toml").write_text('[[tensor]]\\nname="x"\\nfactory="randn"\\nsize=[1e14]')
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            kd.run("long.toml", discard=True)

        def interrupt_once_started():
            while not os.path.exists("slow.h5.partial"):
                time.sleep(0.001)
            os.kill(os.getpid(), signal.SIGINT)
        slow = {"x": kd.recipe.poisson(20.0, (1 << 24,))}
        threading.Thread(target=interrupt_once_started, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            kd.write("slow.h5", slow)
        assert not os.path.exists("slow.h5")
        kd.write("slow.h5", slow, resume=True)
        assert kd.read("slow.h5", "x", slice(None, None, 99991)).tolist() == slow["x"][::99991].tolist()
        """,
        threads=1,
    )


def test_python_runs_while_a_tensor_is_half_made():
    values = np.full(1 << 23, -1, np.float32)
    maker = threading.Thread(target=lambda: kd.poisson(20.0, values.shape, out=values))
    maker.start()
    saw_half = False
    while maker.is_alive() and not saw_half:
        samples = values[::100_000].tolist()
        saw_half = min(samples) < 0 <= max(samples)
        time.sleep(0.001)
    maker.join()
    assert saw_half


def test_threads_get_their_own_values_and_files():
    def make(seed):
        kd.write(
            f"{seed}.h5",
            {"x": kd.randn(1 << 19, generator=kd.Generator(seed))},
            force=True,
            sync=False,
        )
        return kd.read(f"{seed}.h5", "x")

    with ThreadPoolExecutor(4) as threads:
        for seed, made in enumerate(threads.map(make, range(16))):
            assert np.array_equal(made, kd.recipe.randn(1 << 19, generator=kd.Generator(seed)))


@pytest.mark.parametrize("engine", ["xorshift64", "mt19937", "philox"])
def test_no_forked_child_repeats_another_or_its_parent_and_a_seed_repeats_them_all(script, engine):
    script(
        f"""
        import multiprocessing, kindling as kd
        kd.set_default_engine("{engine}")
        def draw(_=None):
            return tuple(kd.rand(4).tolist())
        def two_epochs():
            kd.manual_seed(3)
            drawn = []
            for _ in range(4):
                with multiprocessing.get_context("fork").Pool(1) as pool:
                    drawn += pool.map(draw, range(2))
            return [*drawn, draw(), draw()]
        drawn = two_epochs()
        assert len(set(drawn)) == 10 and drawn == two_epochs()
        kd.manual_seed(3)
        assert drawn[-2:] == [draw(), draw()]
        """
    )


def test_a_fork_beside_a_drawing_thread_does_not_hang(script):
    # A new thread's first call needs OpenMP's own lock, and the hook lets threads run in a fork.
    script(
        """
        import os, signal, threading, time, warnings
        os.register_at_fork(before=lambda: time.sleep(0))
        import kindling as kd
        warnings.simplefilter("ignore")
        def draw():
            while True:
                kd.randn(1)
        for _ in range(2):
            threading.Thread(target=draw, daemon=True).start()
        for _ in range(400):
            threading.Thread(target=kd.randn, args=(1,)).start()
            if os.fork() == 0:
                signal.alarm(20)
                os._exit(kd.randn(3).numel() - 3)
            assert os.wait()[1] == 0
        """
    )


@pytest.mark.parametrize(
    "call", ["kd.randn(1 << 20)", "kd.write('x.h5', {'x': kd.recipe.randn(1 << 27)}, force=True)"]
)
def test_the_interpreter_exits_cleanly_under_a_daemon_thread(script, call):
    for _ in range(15):
        printed = script(
            f"""
            import threading, time, kindling as kd
            def work():
                while True:
                    {call}
            threading.Thread(target=work, daemon=True).start()
            time.sleep(0.03)
            """
        )
        assert printed == ""


def test_a_signal_handler_that_writes_during_a_write_gets_an_error(script):
    script(
        """
        import os, signal, pytest, kindling as kd
        def handler(*_):
            if os.path.exists("slow.h5.partial"):
                kd.write("other.h5", {"x": kd.ones(1)})
            signal.setitimer(signal.ITIMER_REAL, 0.01)
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        with pytest.raises(kd.Error, match="signal handler"):
            kd.write("slow.h5", {"x": kd.recipe.poisson(20.0, (1 << 26,))})
        kd.write("other.h5", {"x": kd.ones(1)})
        """,
        threads=1,
    )
