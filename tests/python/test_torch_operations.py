"""kindling.torch's factories under PyTorch's generator, tracers and transforms."""

import doctest
import functools
import io

import numpy as np
import pytest

import kindling as kd

torch = pytest.importorskip("torch")
kt = pytest.importorskip("kindling.torch")

# Each is given a tensor of size [3, 4].
RANDOM = {
    "randn": lambda x, k=kt, **g: k.randn(99, *x.shape, **g)[7],
    "a few normals": lambda x, k=kt, **g: k.randn(3, 4, dtype=k.float64, **g),
    "rand": lambda x, k=kt, **g: k.rand(3, 4, dtype=k.float64, **g),
    "randn_like": lambda x, k=kt, **g: k.randn_like(x.T, **g).T,
    "randint": lambda x, k=kt, **g: k.randint(-5, 2**40, (3, 4), **g),
    "randperm": lambda x, k=kt, **g: k.randperm(12, **g).view(3, 4),
    "normal": lambda x, k=kt, **g: k.normal(1.0, 2.0, (3, 4), **g),
    "normal of tensors": lambda x, k=kt, **g: k.normal(x.detach(), x.detach() + 1, **g),
    "bernoulli": lambda x, k=kt, **g: k.bernoulli(x.detach() / 2, **g) + k.rand(1, **g),
    "bernoulli with p": lambda x, k=kt, **g: k.bernoulli(x.detach(), 0.3, **g) + k.rand(1, **g),
    "poisson": lambda x, k=kt, **g: k.poisson(x.detach() + 1000, **g),
}
CALLS = RANDOM | {
    "field": lambda x: kt.gaussian_field((3, 4), len_scale=[1, 2.5], model="matern"),
    "kaiming": lambda x: kt.kaiming_normal((3, 4), nonlinearity="relu", dtype="float64"),
    "ones": lambda x: kt.ones(4) + kt.zeros_like(x) + kt.full((3, 1), 2.5) + kt.eye(3, 4),
    "spaced": lambda x: kt.linspace(0.1, 7.3, 4) + kt.logspace(0, 1, 4) + kt.arange(x.shape[1]),
}


class Module(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def through_a_file(function, x):
    file = io.BytesIO()
    torch.export.save(torch.export.export(Module(function), (x,)), file)
    return torch.export.load(io.BytesIO(file.getvalue())).module()


def traced_by_make_fx(function, x, **options):
    from torch.fx.experimental.proxy_tensor import make_fx

    return make_fx(function, **options)(x)


CAPTURES = {
    "jit.trace": lambda f, x: torch.jit.trace(f, x, check_trace=False),
    "make_fx": traced_by_make_fx,
    "make_fx before dispatch": functools.partial(traced_by_make_fx, pre_dispatch=True),
    "make_fx, symbolic": functools.partial(traced_by_make_fx, tracing_mode="symbolic"),
    "export": through_a_file,
    "compile": lambda f, x: torch.compile(f, fullgraph=True, backend="aot_eager"),
    "compile, dynamic": lambda f, x: torch.compile(
        f, fullgraph=True, backend="aot_eager", dynamic=True
    ),
}
TRANSFORMS = CAPTURES | {
    "functionalize": lambda f, x: torch.func.functionalize(f),
    "jvp": lambda f, x: lambda y: torch.func.jvp(f, (y,), (y,))[0],
    "vmap": lambda f, x: lambda y: torch.vmap(f, randomness="same")(torch.stack([y, y]))[1],
}


def twice_from_a_seed(function, x):
    torch.manual_seed(3)
    return [function(x), function(x), torch.get_rng_state()]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_a_transformed_call_gives_the_eager_ones_values_each_time(transform):
    x = torch.linspace(0, 1, 12).view(3, 4)
    for name, call in CALLS.items():

        def function(y, call=call):
            return y * call(y)

        torch.compiler.reset()
        wanted = twice_from_a_seed(function, x)
        assert torch.equal(*wanted[:2]) == (name in ("ones", "spaced"))
        found = twice_from_a_seed(TRANSFORMS[transform](lambda y: function(y), x), x)  # noqa: B023
        torch.testing.assert_close(
            found, wanted, rtol=0, atol=0, msg=lambda text, n=name: f"{n}: {text}"
        )


def test_an_exported_size_stays_dynamic():
    def function(x):
        return kt.randn(x.shape[0], 2) + kt.zeros(x.shape[0], 1) + kt.zeros_like(x)

    shapes = {"x": {0: torch.export.Dim("rows")}}
    exported = torch.export.export(
        Module(function), (torch.ones(3, 2),), dynamic_shapes=shapes, strict=False
    )
    x = torch.ones(900, 2)
    torch.testing.assert_close(
        twice_from_a_seed(exported.module(), x), twice_from_a_seed(function, x)
    )


def test_vmap_draws_as_it_is_told():
    x = torch.zeros(3, 5)
    for function in (
        lambda row: row + kt.randn(5),
        lambda row: row + kt.randn(999)[:5],
        kt.randn_like,
        lambda row: kt.normal(row, 1.0),
    ):
        assert len(torch.vmap(function, randomness="different")(x).unique()) == 15
        assert len(torch.vmap(function, randomness="same")(x).unique()) == 5
        with pytest.raises(RuntimeError, match="randomness"):
            torch.vmap(function)(x)


@pytest.mark.parametrize("engine", ["xorshift64", "mt19937"])
@pytest.mark.parametrize("reentrant", [False, True])
def test_gradients_are_those_of_the_noise_that_was_drawn(reentrant, engine):
    from torch.utils.checkpoint import checkpoint

    kt.set_default_engine(engine)
    w = torch.ones(50, requires_grad=True)
    noise = checkpoint(lambda v: v * kt.randn_like(v), w, use_reentrant=reentrant)
    noise.sum().backward()
    assert torch.equal(w.grad, noise)
    gradient, (_, value) = torch.func.grad_and_value(
        lambda v: ((y := v * kt.rand(50)).sum(), y), has_aux=True
    )(w)
    assert torch.equal(gradient, value)


def test_a_default_engine_that_cannot_be_rewound_is_refused_in_a_checkpoint():
    from torch.utils.checkpoint import checkpoint

    kt.set_default_engine("philox")
    kt.manual_seed(1)
    w = torch.ones(5, requires_grad=True)
    noise = checkpoint(lambda v: v * kt.randn(5), w, use_reentrant=False)
    assert noise.tolist() == kd.randn(5, generator=kd.Generator(1, "philox")).tolist()
    with pytest.raises(kd.Error, match="cannot rewind"):
        noise.sum().backward()


def test_pytorchs_generator_gives_the_randomness():
    torch.manual_seed(1)
    with torch.random.fork_rng([]):
        first = kt.randn(999)
    with torch.inference_mode():
        assert torch.equal(kt.randn(999), first) and not torch.equal(kt.randn(999), first)
    kt.manual_seed(1)
    with pytest.raises(kd.Error):
        kt.randn(9, dtype=torch.int32)
    assert torch.equal(kt.randn(999, out=torch.empty(999)), first)
    assert kt.seed() == kt.initial_seed() == torch.initial_seed()


def test_workers_and_epochs_draw_other_values():
    class Noise(torch.utils.data.Dataset):
        def __len__(self):
            return 8

        def __getitem__(self, index):
            return kt.rand(())

    def two_epochs():
        torch.manual_seed(1)
        loader = torch.utils.data.DataLoader(Noise(), num_workers=2, multiprocessing_context="fork")
        return torch.cat([*loader, *loader])

    assert len(two_epochs().unique()) == 16 and torch.equal(two_epochs(), two_epochs())


@pytest.mark.parametrize("name", RANDOM)
def test_pytorchs_generator_gives_its_numbers_and_ends_in_its_state(name):
    x = torch.linspace(0, 1, 12).view(3, 4)
    ours, theirs = (torch.Generator().manual_seed(5) for _ in range(2))
    for generator in (ours, theirs):
        torch.randn(3, generator=generator)
    if name == "randn_like":  # which took no generator before PyTorch 2.10
        wanted = torch.empty_like(x.T).normal_(generator=theirs).T
    else:
        wanted = RANDOM[name](x, torch, generator=theirs)
    torch.testing.assert_close(RANDOM[name](x, generator=ours), wanted, rtol=0, atol=0)
    assert torch.equal(ours.get_state(), theirs.get_state())


@pytest.mark.filterwarnings("ignore")
def test_kindlings_generator_keeps_its_values_and_is_never_frozen():
    from torch.utils.flop_counter import FlopCounterMode

    generator, x = kd.Generator(7), torch.zeros(4)
    wanted = torch.from_dlpack(kd.randn(4, generator=kd.Generator(7)))

    def function(y):
        return y + kt.randn(4, generator=generator)

    for transformed in (
        function,
        torch.func.functionalize(function),
        torch.compile(function, backend="eager"),
    ):
        generator.manual_seed(7)
        assert torch.equal(transformed(x), wanted) and not torch.equal(transformed(x), wanted)
    with FlopCounterMode(display=False):
        assert torch.equal(kt.randn(4, generator=kd.Generator(7)), wanted)
    for capture in (*CAPTURES.values(), TRANSFORMS["vmap"]):
        torch.compiler.reset()
        with pytest.raises(
            RuntimeError, match="cannot hold a kindling.Generator|_drawn_by_kindling"
        ):
            capture(function, x)(x)


@pytest.mark.parametrize("name", ["zeros", "zeros_like", "randn"])
def test_pytorchs_documented_examples_run_unchanged(name):
    examples = doctest.DocTestParser().get_examples(getattr(torch, name).__doc__)
    ours, theirs = {"torch": kt}, {"torch": torch}
    assert examples
    for example in examples:
        if not example.want:
            exec(example.source, ours), exec(example.source, theirs)
            continue
        found, wanted = eval(example.source, ours), eval(example.source, theirs)
        assert (found.shape, found.dtype) == (wanted.shape, wanted.dtype)
        assert name == "randn" or torch.equal(found, wanted)
    assert kt.zeros(2, 3, dtype=kt.float32).dtype == torch.float32 and kt.nn is torch.nn


@pytest.mark.filterwarnings("ignore")
def test_zeros_like_keeps_what_pytorchs_keeps():
    class Tagged(torch.Tensor):
        pass

    csr = torch.eye(3).to_sparse_csr()
    narrow = torch.sparse_csr_tensor(
        csr.crow_indices().int(), csr.col_indices().int(), csr.values()
    )
    float8 = torch.ones(1 << 22).to(torch.float8_e4m3fn)
    for x in (
        torch.ones(3, 4).to_sparse(1),
        narrow,
        torch.eye(4).to_sparse_bsr(2),
        torch.ones(1 << 22).as_subclass(Tagged),
        float8,
    ):
        ours, theirs = kt.zeros_like(x), torch.zeros_like(x)
        assert type(ours) is type(theirs) and repr(ours) == repr(theirs)
        assert x is not narrow or ours.crow_indices().dtype == theirs.crow_indices().dtype
    assert type(kt.randn_like(torch.ones(3).as_subclass(Tagged))) is Tagged
    assert kt.ones(3, dtype=torch.float8_e5m2).float().tolist() == [1] * 3
    assert kt.zeros_like(np.ones((2, 3), np.int16)).dtype == kt.zeros(2, dtype="int16").dtype


@pytest.mark.filterwarnings("ignore")
def test_an_out_that_grows_is_read_first_and_an_inference_tensor_is_not_written():
    mean = torch.full((1,), 5.0)
    assert kt.normal(mean, torch.zeros(999), out=mean).tolist() == [5] * 999
    with torch.inference_mode():
        frozen = torch.ones(3)
    for library in (kt, kd):
        with pytest.raises(kd.Error, match="inference"):
            library.randn(3, out=frozen)
    assert frozen.tolist() == [1] * 3


def test_huge_pages_split_no_mapping(script):
    script(
        """
        import pathlib, kindling.torch as kt
        def mappings():
            return pathlib.Path("/proc/self/maps").read_text().count("\\n")
        kt.randn(1_100_000)
        before = mappings()
        kept = [kt.randn(1_100_000) for _ in range(100)]
        assert mappings() - before < 120
        """,
        ["env", "MALLOC_MMAP_THRESHOLD_=131072"],
    )
