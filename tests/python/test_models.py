"""init_module, load_into and write_deck in one process."""

import functools
import math
from pathlib import Path

import pytest

import kindling as kd

torch = pytest.importorskip("torch")
kt = pytest.importorskip("kindling.torch")
models = pytest.importorskip("models")
nn = torch.nn


def assert_same(first, second):
    torch.testing.assert_close(models.tensors_of(first), models.tensors_of(second), rtol=0, atol=0)


def test_each_initialiser_is_followed_on_meta_or_not():
    before = torch.get_rng_state()
    model = kt.init_module(models.on_meta(models.Mixed), seed=7)
    assert torch.equal(torch.get_rng_state(), before)
    assert_same(model, kt.init_module(models.Mixed(), seed=7))
    assert model.head.weight is model.embedding.weight and model.up.weight.requires_grad
    assert model.embedding.weight[20].count_nonzero() == 0 < model.embedding.weight[21].abs().min()
    whole = kt.trunc_normal(0, 0.5, -0.6, 0.7, (7, 16), generator=kd.Generator(7).fork("tokens"))
    assert torch.equal(model.tokens, torch.cat([whole[:, :8], whole[:, 8:] / 2], 1))
    first, second, third = model.gates.chunk(3)
    torch.testing.assert_close(first @ first.T, second)
    assert torch.equal(second, torch.eye(5)) and (third == 0).sum(0).tolist() == [2] * 5
    assert model.frequencies[3] == 1 / 8 and model.norm.running_var.tolist() == [1] * 16
    assert not torch.equal(kt.init_module(models.Mixed(), seed=8).up.weight, model.up.weight)


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.Linear(300, 2000),
        lambda: nn.ConvTranspose2d(64, 1024, 3, groups=2),
        lambda: nn.LSTM(64, 256, 2),
        lambda: nn.Bilinear(8, 9, 2000),
        lambda: nn.Transformer(64, 2, 1, 1, 1024, batch_first=True),
        lambda: nn.Sequential(
            nn.Embedding(500, 30), nn.PReLU(9), nn.GroupNorm(2, 4), nn.RMSNorm(5)
        ),
    ],
)
def test_the_distributions_are_those_of_pytorchs_constructors(make):
    torch.manual_seed(0)
    theirs = make().state_dict()
    for name, ours in kt.init_module(models.on_meta(make), seed=1).state_dict().items():
        a, b = ours.flatten().sort().values, theirs[name].flatten().sort().values
        distance = (torch.searchsorted(a, a) - torch.searchsorted(b, a)).abs().max() / len(a)
        assert distance < 2.3 * math.sqrt(2 / len(a)), name  # Kolmogorov-Smirnov, p = 5e-5
        assert b[0] != b[-1] or torch.equal(a, b), name


def test_a_module_that_caches_its_weights_runs_with_the_new_ones():
    x = torch.ones(2, 3)
    from_meta = kt.init_module(models.on_meta(lambda: nn.LSTM(3, 4)), 1)
    assert torch.equal(from_meta(x)[0], kt.init_module(nn.LSTM(3, 4), 1)(x)[0])


def test_the_callers_rules_come_last_and_the_first_match_counts():
    model = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4))
    kept = model[1].weight.clone()
    rules = {
        "0.bias": nn.init.ones_,
        "*.bias": nn.init.zeros_,
        "1.weight": None,
        "*": functools.partial(nn.init.normal_, std=0.02),
    }
    kt.init_module(model, 3, rules)
    assert (model[0].bias.sum(), model[1].bias.sum()) == (4, 0) and torch.equal(
        model[1].weight, kept
    )
    assert torch.equal(
        model[0].weight, kt.normal(0, 0.02, (4, 4), generator=kd.Generator(3).fork("0.weight"))
    )


@pytest.mark.parametrize(
    ("initialise", "words"),
    [
        (lambda w: None, "nothing initialises"),
        (lambda w: w[:3].zero_(), "nothing initialises all"),
        (lambda w: w.mul_(2), "nothing initialises all"),
        (lambda w: w.zero_()[::2].fill_(1), "not a box"),
        (lambda w: w.zero_().view(-1)[2:7].fill_(1), "not a box"),
        (lambda w: w.copy_(torch.randn(4, 4)), "PyTorch's generator"),
        (lambda w: w.uniform_().erfinv_(), "erfinv_"),
        (lambda w: w.uniform_().div_(w.norm()), "div_"),
        (lambda w: w.copy_(w.normal_().T), "copy_"),
    ],
)
def test_what_cannot_be_followed_is_refused_and_changes_nothing(initialise, words):
    class Odd(nn.Module):
        def reset_parameters(self):
            initialise(self.w)

    model = nn.Sequential(nn.Linear(2, 2), Odd())
    model[1].w = nn.Parameter(torch.ones(4, 4))
    before = {name: (tensor, tensor.clone()) for name, tensor in model.named_parameters()}
    with pytest.raises(kd.Error, match=f"1.w: .*{words}"):
        kt.init_module(model, 0)
    for name, tensor in model.named_parameters():
        assert tensor is before[name][0] and torch.equal(tensor, before[name][1])
    assert kt.init_module(model, 0, {"1.w": nn.init.zeros_})[1].w.sum() == 0


@pytest.mark.parametrize(
    ("rules", "words"), [({"wieght": None}, "matches no"), ({"bias": lambda b: b * 0}, "in place")]
)
def test_a_rule_that_does_nothing_is_refused(rules, words):
    with pytest.raises(kd.Error, match=words):
        kt.init_module(nn.Linear(2, 2), 0, rules)


def test_wrappers_do_not_change_names():
    from torch.distributed.algorithms._checkpoint.checkpoint_wrapper import checkpoint_wrapper

    wrapped = torch.compile(nn.Sequential(checkpoint_wrapper(nn.Linear(3, 3))))
    plain = kt.init_module(nn.Sequential(nn.Linear(3, 3)), 5)
    assert torch.equal(next(kt.init_module(wrapped, 5).parameters()), plain[0].weight)


def test_memory_that_cannot_be_shared_is_filled_through_the_host(monkeypatch):
    wanted = kt.init_module(models.Mixed(), 1)
    monkeypatch.setattr("kindling.torch._boxes.is_shareable", lambda _: False)
    monkeypatch.setattr("kindling.torch._boxes._STAGED_BYTES", 200)
    assert_same(kt.init_module(models.Mixed(), 1), wanted)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_models_deck_gives_its_values_and_loads_tied(dtype):
    def make():
        return models.on_meta(models.Mixed).to(dtype)

    with pytest.raises(kd.Error, match="tokens is not one factory"):
        kt.write_deck(make(), "model.toml", 7)
    rules = {"tokens": nn.init.trunc_normal_, "gates": nn.init.eye_, "head.weight": nn.init.normal_}
    kt.write_deck(make(), "model.toml", 7, rules)
    with pytest.raises(FileExistsError):
        kt.write_deck(make(), "model.toml", 8, rules)
    kd.run("model.toml", "model.h5")
    loaded = kt.load_into(make(), "model.h5")
    assert_same(loaded, kt.init_module(make(), 7, rules))
    assert loaded.head.weight is loaded.embedding.weight
    assert_same(kt.load_into(models.Mixed().double(), "model.h5"), loaded.double())


def test_a_file_that_does_not_fit_changes_nothing():
    kd.write("a.h5", {"weight": kd.ones(2, 3)})
    model = nn.Linear(3, 2)
    with pytest.raises(KeyError, match="bias"):
        kt.load_into(model, "a.h5")
    with pytest.raises(kd.Error, match=r"\(2, 3\) in a.h5"):
        kt.load_into(nn.Linear(2, 3), "a.h5")
    assert model.weight.max() < 1 and kt.load_into(model, "a.h5", strict=False).weight.min() == 1


def test_gpt2s_own_rules_give_the_shipped_deck():
    transformers = pytest.importorskip("transformers")
    model = models.on_meta(lambda: transformers.GPT2LMHeadModel(transformers.GPT2Config()))
    kt.write_deck(model, "gpt2.toml", seed=2019)
    ours, shipped = (
        {each["name"]: each["digest"] for each in kd.run(deck, discard=True)["tensors"]}
        for deck in ("gpt2.toml", Path(__file__).parents[2] / "inputs/gpt2.toml")
    )
    assert len(ours) == 148 and ours == shipped
