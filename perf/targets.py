"""The ratios that peers.py holds Kindling to."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

# Copies, arithmetic and sums are timed too, but have no target.
FACTORY_CALLS = ["arange", "arange_int64", "linspace", "eye", "uniform", "randint", "bernoulli"]


class Target(NamedTuple):
    work: str
    against: str
    ratio_by_threads: dict[int, float]


def both(ratio: float) -> dict[int, float]:
    return {1: ratio, 2: ratio}


def targets(measured: Collection[str]) -> list[Target]:
    is_intel = "GenuineIntel" in Path("/proc/cpuinfo").read_text()
    constants = [name for name in measured if name.startswith("fill_") or name == "ones"]
    calls = [f"call_{name}" for name in FACTORY_CALLS]
    return [
        Target("randn_float32", "mkl randn_float32", both(1.8 if is_intel else 2.5)),
        Target("randn_float32", "torch randn_float32", {1: 5, 2: 9}),
        Target("randn_float32", "pool_normal", both(40)),
        Target("randn_float32", "memset", {1: 0.5}),
        Target("randn_float64", "mkl randn_float64", both(1.5)),
        Target("randn_float64", "torch randn_float64", both(8)),
        Target("rand", "mkl rand", both(1.2)),
        Target("randn_float16", "randn_float32", both(0.8)),
        Target("randn_bfloat16", "randn_float32", both(0.8)),
        Target("trunc_normal", "randn_float32", both(0.4)),
        Target("randn_mt19937", "torch randn_float32", {1: 2, 2: 3.5}),
        Target("randn_mt19937_channels_3", "randn_mt19937", both(0.3)),
        Target("randn_mt19937_channels_1280", "randn_mt19937", both(0.3)),
        Target("job_mt19937_channels_last", "job_mt19937_contiguous_format", both(0.3)),
        Target("randn_philox", "torch randn_float32", {1: 2}),
        Target("job_philox", "torch randn_float32", {1: 2}),
        *(
            Target(name, "id_random123", both(ratio))
            for name, ratio in [("id_sampler", 1), ("id_fill_rows", 3)]
            if "id_random123" in measured
        ),
        Target("id_keyed_pool", "id_stock_pool", both(2)),
        *(
            Target(f"field_{model}", f"{peer} {model}", {1: ratio})
            for model in ["gaussian", "exponential", "matern"]
            for peer, ratio in [("gstools", 500), ("gaussianfft", 10)]
        ),
        Target("randperm", "torch randperm", both(5)),
        Target("zeros_fresh", "torch zeros_fresh", both(5)),
        Target("zeros_like_fresh", "torch zeros_fresh", both(5)),
        Target("zeros_fresh", "numpy zeros_fresh", {1: 1}),
        Target("zeros_out", "memset", both(0.95)),
        *(Target(name, "memset", both(0.9)) for name in constants),
        Target("zeros_small", "libtorch zeros_small", {1: 1}),
        Target("randn_small", "libtorch randn_small", {1: 1}),
        Target("randn_channels_last", "randn_float32", both(0.5)),
        Target("randn_layout_left", "randn_float32", both(0.5)),
        Target("randn_layout_left_3d", "randn_float32", both(0.5)),
        Target("triples_right", "randn_float32", both(0.3)),
        Target("triples_left", "randn_float32", both(0.3)),
        Target("block_right", "block_pool", both(10)),
        Target("block_left", "block_pool", both(10)),
        *(Target(name, f"best {name}", both(1)) for name in calls),
        Target("digest", "generate", both(4)),
        Target("file_process", "torch file", {2: 4}),
        Target("slow_sync", "no_sync_and_allowance", {2: 1}),
    ]
