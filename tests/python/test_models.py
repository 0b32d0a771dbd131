"""init_module in one process."""

import copy
import functools
import hashlib
import math
import os
import pickle
import random
import re
import secrets

import numpy as np
import pytest

import kindling as kd

torch = pytest.importorskip("torch")
kt = pytest.importorskip("kindling.torch")
models = pytest.importorskip("models")
architectures = pytest.importorskip("architectures")
nn = torch.nn


def test_each_initialiser_is_followed():
    before = torch.get_rng_state()
    model = models.recorded(models.Mixed)
    assert all(each.is_meta for each in models.tensors_of(model).values())
    kt.init_module(model, seed=7)
    assert torch.equal(torch.get_rng_state(), before)
    assert model.head.weight is model.embedding.weight and model.up.weight.requires_grad
    assert model.embedding.weight[20].count_nonzero() == 0 < model.embedding.weight[21].abs().min()
    whole = kt.trunc_normal(0, 0.5, -0.6, 0.7, (7, 16), generator=kd.Generator(7).fork("tokens"))
    assert torch.equal(model.tokens, torch.cat([whole[:, :8], whole[:, 8:] / 2], 1))
    first, second, third = model.gates.chunk(3)
    torch.testing.assert_close(first @ first.T, second)
    assert torch.equal(second, torch.eye(5)) and (third == 0).sum(0).tolist() == [2] * 5
    assert model.frequencies[3] == 1 / 8 and model.norm.running_var.tolist() == [1] * 16
    assert not torch.equal(
        kt.init_module(models.recorded(models.Mixed), seed=8).up.weight, model.up.weight
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.Linear(300, 2000),
        lambda: nn.ConvTranspose2d(64, 1024, 3, groups=2),
        lambda: nn.LSTM(64, 256, 2),
        lambda: nn.Bilinear(8, 9, 2000),
        lambda: nn.Transformer(64, 2, 1, 1, 1024, batch_first=True),
        lambda: nn.TransformerEncoder(nn.TransformerEncoderLayer(64, 2, 256, batch_first=True), 2),
        lambda: nn.Sequential(
            nn.Embedding(500, 30, 3),
            nn.BatchNorm1d(3),
            nn.PReLU(9),
            nn.GroupNorm(2, 4),
            nn.RMSNorm(5),
        ),
    ],
)
@pytest.mark.parametrize("build", [models.on_meta, models.recorded, lambda make: make()])
def test_the_distributions_are_those_of_pytorchs_constructors(make, build):
    torch.manual_seed(0)
    theirs = make().state_dict()
    for name, ours in kt.init_module(build(make), seed=1).state_dict().items():
        a, b = ours.flatten().sort().values, theirs[name].flatten().sort().values
        distance = (torch.searchsorted(a, a) - torch.searchsorted(b, a)).abs().max() / len(a)
        assert distance < 2.3 * math.sqrt(2 / len(a)), name  # Kolmogorov-Smirnov, p = 5e-5
        assert b[0] != b[-1] or torch.equal(a, b), name


def without_tied_weights():
    model = models.Mixed()
    del model.embedding, model.head
    return model


@pytest.mark.parametrize(
    ("build", "make", "dtype", "released"),
    [
        (models.recorded, without_tied_weights, torch.float32, "4bf552c20592aca5"),
        (models.recorded, without_tied_weights, torch.bfloat16, "29f39071ff7a3d1c"),
        (models.recorded, lambda: nn.LSTM(5, 7, 2), torch.float64, "d5520fa0a5187bf1"),
        (
            models.on_meta,
            lambda: nn.Transformer(16, 2, 2, 2, 32),
            torch.float32,
            "5b7709da75dd4bd3",
        ),
    ],
)
@pytest.mark.filterwarnings("ignore:enable_nested_tensor")
def test_a_model_that_1_1_started_rightly_keeps_its_bits(build, make, dtype, released):
    model = kt.init_module(build(make).to(dtype), 7)
    parts = (each.detach().flatten().view(torch.uint8).numpy() for each in model.parameters())
    assert hashlib.sha256(b"".join(each.tobytes() for each in parts)).hexdigest()[:16] == released


def test_a_module_that_caches_its_weights_runs_with_the_new_ones():
    x = torch.ones(2, 3)
    from_meta = kt.init_module(models.on_meta(lambda: nn.LSTM(3, 4)), 1)
    for other in (nn.LSTM(3, 4), models.recorded(lambda: nn.LSTM(3, 4))):
        assert torch.equal(from_meta(x)[0], kt.init_module(other, 1)(x)[0])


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


class Odd(nn.Module):
    def __init__(self, initialise, size=(200, 300)):
        super().__init__()
        self.linear = nn.Linear(200, 300)
        self.w = nn.Parameter(torch.empty(size))
        with torch.no_grad():
            initialise(self)


def assign(tensor, value):
    tensor.data = value


INITIALISERS = {
    "in __init__": lambda m: (m.w.normal_(), nn.init.zeros_(m.linear.weight)),
    "data": lambda m: (
        assign(m.w, torch.randn(200, 300) * 0.02),
        assign(m.linear.bias, torch.zeros(300)),
    ),
    "tied": lambda m: (m.w.normal_(), setattr(m.linear, "weight", m.w)),
    "two names": lambda m: (m.w.uniform_(), setattr(m, "again", m.linear)),
    "strided": lambda m: m.w.zero_()[::2].normal_(),
    "no box": lambda m: m.w.fill_(1).view(-1)[2:7000].uniform_(),
    "index": lambda m: m.w.normal_().index_fill_(0, torch.tensor([1, 5]), 2.0),
    "copy": lambda m: m.w.copy_(m.linear.weight.T),
    "copied part": lambda m: m.w.zero_()[3].copy_(torch.randn(2, 300)[1] + 5),
    "deepcopy": lambda m: (m.w.zero_(), setattr(m, "twin", copy.deepcopy(m.linear))),
    "erfinv": lambda m: m.w.uniform_(-0.9, 0.9).erfinv_().mul_(2),
    "norm": lambda m: m.w.uniform_().div_(m.w.norm(dim=1, keepdim=True)),
    "own transpose": lambda m: m.w[:, :200].copy_(m.w.normal_()[:, 100:].T),
    "mamba": lambda m: m.w.copy_(torch.log(-torch.expm1(-torch.exp(torch.rand(200, 300) * 4 - 6)))),
    "permutation": lambda m: (m.w.zero_(), m.register_buffer("order", torch.randperm(999))),
    "attribute": lambda m: (
        m.w.zero_(),
        vars(m).update(noise=torch.randn(999), table=torch.ones(9) / 3),
    ),
    "weight_norm": lambda m: (m.w.zero_(), nn.utils.parametrizations.weight_norm(m.linear)),
    "hook": lambda m: (m.w.zero_(), nn.utils.weight_norm(m.linear)),
    "spectral_norm": lambda m: (m.w.zero_(), nn.utils.parametrizations.spectral_norm(m.linear)),
    "own generator": lambda m: m.w.normal_(generator=torch.Generator().manual_seed(5)),
    "own seed": lambda m: (torch.manual_seed(5), m.w.normal_()),
    "kindling": lambda m: m.w.copy_(kt.randn(200, 300) + kt.gaussian_field((200, 300))),
    "half": lambda m: (m.w.fill_(0.1).mul_(3), m.to(torch.bfloat16)),
    "channels last": lambda m: (
        m.w.zero_(),
        setattr(m, "conv", nn.Conv2d(9, 9, 9).to(memory_format=torch.channels_last)),
    ),
    "transposed orthogonal": lambda m: nn.init.orthogonal_(m.w.T),
    "dirac": lambda m: nn.init.dirac_(m.w.view(200, 100, 3)),
    "forward": lambda m: (
        m.w.zero_(),
        setattr(m, "norm", nn.BatchNorm1d(300)),
        m.norm(m.linear(torch.randn(9, 200))),
    ),
}


@pytest.mark.filterwarnings("ignore:.*weight_norm")
@pytest.mark.parametrize("name", INITIALISERS)
def test_whatever_a_constructor_does_is_repeated(name):
    make = functools.partial(Odd, INITIALISERS[name])
    model = kt.init_module(models.recorded(make), 1)
    assert not list(architectures.differences(model, *architectures.built_twice(make)))
    emptied = kt.init_module(models.recorded(make).to_empty(device="cpu"), 1)
    torch.testing.assert_close(emptied.state_dict(), model.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    "change",
    [
        lambda m: m.linear.weight.mul_(1.2),
        lambda m: m.w[7, 7].fill_(1e-6),
        lambda m: m.twin.bias.neg_(),
    ],
)
def test_the_comparison_notices_a_wrong_start(change):
    make = functools.partial(Odd, INITIALISERS["deepcopy"])
    model = make()
    with torch.no_grad():
        change(model)
    assert len(list(architectures.differences(model, *architectures.built_twice(make)))) >= 1


def test_values_that_depend_on_others_follow_them():
    def made(name):
        return kt.init_module(models.recorded(lambda: Odd(INITIALISERS[name])), 1)

    copied = made("copy")
    assert torch.equal(copied.w, copied.linear.weight.T)
    torch.testing.assert_close(made("norm").w.norm(dim=1), torch.ones(200))
    parts = made("weight_norm").linear.parametrizations.weight
    torch.testing.assert_close(parts.original0, parts.original1.norm(dim=1, keepdim=True))


@pytest.mark.parametrize(
    "initialise",
    [
        lambda m: m.w.copy_(torch.from_numpy(np.random.randn(200, 300))),
        lambda m: m.w.copy_(torch.tensor(np.random.default_rng().normal(size=(200, 300)))),
        lambda m: m.w.fill_(0).add_(torch.tensor([random.random()])),
        lambda m: m.w.fill_(0).add_(torch.tensor([random.Random().random()])),
        lambda m: m.w.normal_().div_(m.w.max().item()),
        lambda m: m.w.normal_().numpy().sort(),
    ],
)
def test_values_that_are_needed_at_once_take_the_seed_of_the_block(initialise):
    def made(seed):
        np.random.seed(None)
        before = str(np.random.get_state()), random.getstate()
        with kt.deferred(seed):
            model = Odd(initialise)
        assert before == (str(np.random.get_state()), random.getstate())
        return model

    with pytest.raises(kd.Error, match=r"w: .*kt.deferred\(seed=3\)"):
        kt.init_module(made(None), 3)
    first, again, other = (kt.init_module(made(seed), seed).w for seed in (3, 3, 4))
    assert torch.equal(first, again) and not torch.equal(first, other)


def test_a_generator_that_may_differ_between_ranks_is_refused():
    numbers = np.random.default_rng()
    with kt.deferred(1):
        model = Odd(lambda m: m.w.copy_(torch.tensor(numbers.normal(size=(200, 300)))))
    with pytest.raises(kd.Error, match="w: .*existed before"):
        kt.init_module(model, 1)


@pytest.mark.parametrize(
    "draw", [lambda: os.urandom(1)[0], lambda: random.SystemRandom().random(), secrets.token_bytes]
)
def test_the_systems_entropy_is_refused(draw):
    with kt.deferred(1):
        model = Odd(lambda m: m.w.copy_(torch.tensor([float(hash(draw()) % 256)])))
    with pytest.raises(kd.Error, match="w: .*entropy"):
        kt.init_module(model, 1)


def test_a_seed_for_each_rank_gives_way_to_that_of_the_block():
    def made_on(rank):
        with kt.deferred(1):
            for seed in (random.seed, np.random.seed, torch.manual_seed):
                seed(100 + rank)
            model = Odd(lambda m: m.w.normal_().add_(np.random.rand() + random.random()))
        return kt.init_module(model, 1)

    models.assert_same(made_on(0), made_on(1))


def test_weights_that_are_tied_again_after_to_empty_keep_their_record():
    def make():
        model = nn.Sequential(nn.Embedding(5, 3), nn.Linear(3, 5))
        model[1].weight = model[0].weight
        return model

    model = models.recorded(make).to_empty(device="cpu")
    model[1].weight = model[0].weight
    models.assert_same(kt.init_module(model, 2), kt.init_module(models.recorded(make), 2))


UNKNOWN = {
    "nothing initialises it": lambda: models.recorded(lambda: Odd(lambda m: None)),
    "nothing initialises all": lambda: models.recorded(lambda: Odd(lambda m: m.w[:3].zero_())),
    "was not recorded": lambda: Odd(lambda m: m.w.data.zero_()),
    "has written to it": lambda: models.written(nn.Linear(2, 2), lambda m: nn.init.zeros_(m.bias)),
    "bias: something has written": lambda: models.written(
        models.recorded(lambda: nn.Linear(2, 2)), lambda m: nn.init.zeros_(m.bias)
    ),
    "weight: something has written": lambda: models.written(
        models.on_meta(
            lambda: nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, batch_first=True), 2)
        ),
        lambda m: nn.init.zeros_(m.layers[1].linear2.weight),
    ),
    "tied after": lambda: models.written(
        nn.Sequential(nn.Embedding(5, 3), nn.Linear(3, 5)),
        lambda m: setattr(m[1], "weight", m[0].weight),
    ),
    "built with the size": lambda: models.written(
        models.recorded(lambda: nn.Linear(2, 2)),
        lambda m: setattr(m, "bias", nn.Parameter(torch.ones(3, device="meta"))),
    ),
    "bias: another tensor has taken its place": lambda: models.written(
        models.recorded(lambda: nn.Linear(2, 2)),
        lambda m: m.load_state_dict({"bias": torch.zeros(2)}, strict=False, assign=True),
    ),
    "weight: another tensor has taken its place": lambda: models.written(
        models.recorded(lambda: nn.Linear(2, 2)),
        lambda m: setattr(m, "weight", nn.Parameter(torch.zeros_like(m.weight))),
    ),
}


@pytest.mark.parametrize("words", UNKNOWN)
def test_an_unknown_start_is_refused_and_changes_nothing(words):
    model = UNKNOWN[words]()
    before = {name: (tensor, repr(tensor)) for name, tensor in model.named_parameters()}
    with pytest.raises(kd.Error, match=rf"(?s){words}.*with kt.deferred\(\)"):
        kt.init_module(model, 0)
    assert before.keys() == dict(model.named_parameters()).keys()
    for name, tensor in model.named_parameters():
        assert tensor is before[name][0] and repr(tensor) == before[name][1]
    kt.init_module(model, 0, {"*": nn.init.ones_})
    assert all((each == 1).all() for each in model.parameters())


def test_a_module_with_two_names_starts_without_being_recorded():
    layer = models.on_meta(lambda: nn.Linear(9, 9))
    alone = kt.init_module(nn.Sequential(nn.Linear(9, 9)), 1)
    assert torch.equal(kt.init_module(nn.Sequential(layer, layer), 1)[1].weight, alone[0].weight)


def test_older_tensors_keep_their_values_and_loose_ones_get_theirs():
    backbone = nn.Linear(4, 4)
    wanted = backbone.weight.clone()
    with kt.deferred():
        model = nn.Sequential(backbone, nn.Linear(4, 4, device="cpu"))
        loose = [torch.full((3,), 2.0), torch.rand(999)]
        output = model(torch.ones(4))
        with pytest.raises(kd.Error, match="after the block"):
            kt.init_module(model, 1)
    assert loose[0].tolist() == [2] * 3 and 0.4 < loose[1].mean() < 0.6 and output.is_meta
    assert torch.equal(kt.init_module(model.to_empty(device="cpu"), 1)[0].weight, wanted)
    assert b"kindling.torch" not in pickle.dumps(model)


def test_a_layer_that_is_added_to_an_older_model_is_recorded():
    model = nn.Sequential(nn.Sequential(nn.Linear(4, 4)))
    kept = model[0][0].weight.clone()
    with kt.deferred():
        model[0].append(nn.Linear(4, 4))
        model[0][0].bias.data = torch.full((4,), 3.0)
    kt.init_module(model, 1)
    assert torch.equal(model[0][0].weight, kept) and model[0][0].bias.tolist() == [3] * 4
    models.assert_same(model[0][1], kt.init_module(nn.Linear(4, 4), 1, prefix="0.1"))


def layers():
    model = nn.ModuleDict(
        {
            "embed": nn.Embedding(50, 8),
            "layers": nn.Sequential(nn.Linear(8, 8), nn.Linear(8, 8)),
            "head": nn.Linear(8, 50),
        }
    )
    model.head.weight = model.embed.weight
    return model


def test_stages_and_blocks_have_the_whole_models_values():
    whole = kt.init_module(models.recorded(layers), 5)
    last_stage = copy.deepcopy(models.recorded(layers))
    del last_stage["embed"], last_stage.layers[0]
    kt.init_module(last_stage, 5)
    assert torch.equal(last_stage.head.weight, whole.embed.weight)
    assert torch.equal(last_stage.layers[0].weight, whole.layers[1].weight)
    models.assert_same(
        kt.init_module(models.recorded(layers).layers[1], 5, prefix="layers.1"), whole.layers[1]
    )
    model = models.recorded(layers)
    models.assert_same(kt.init_module(model.layers[1], 5), whole.layers[1])
    for build in (models.recorded, models.on_meta):
        models.assert_same(
            kt.init_module(build(lambda: nn.Linear(8, 8)), 5, prefix="layers.1"), whole.layers[1]
        )


def test_a_plain_shard_has_its_part_of_the_whole():
    whole = kt.init_module(nn.Embedding(50, 8), 5)
    shards = {"weight": ((20, 0), (50, 8))}
    shard = kt.init_module(models.recorded(lambda: nn.Embedding(10, 8)), 5, shards=shards)
    assert torch.equal(shard.weight, whole.weight[20:30])
    kd.write("whole.h5", whole.state_dict())
    models.assert_same(kt.load_into(nn.Embedding(10, 8), "whole.h5", shards=shards), shard)
    with pytest.raises(kd.Error, match="does not lie at"):
        kt.init_module(nn.Embedding(31, 8), 5, shards=shards)


def test_the_plan_names_each_tensors_distribution():
    plan = kt.init_plan(models.recorded(models.Mixed), rules={"up.bias": nn.init.zeros_})
    assert plan["tokens"] == "trunc_normal(0, 0.5, -0.6, 0.7), then mul_(0.5) on [0:7, 8:16]"
    assert (plan["up.weight"], plan["up.bias"]) == ("uniform(-0.25, 0.25)", "zeros")
    assert plan["head.weight"] == "tied to embedding.weight" and "made whole" in plan["gates"]
    assert re.search(r"^up.bias +zeros$", str(plan), re.MULTILINE)


def test_recording_takes_no_memory_for_the_weights(script):
    pytest.importorskip("transformers")
    script(
        """
        import resource, torch, kindling.torch as kt
        from transformers import LlamaConfig, LlamaForCausalLM
        config = LlamaConfig(hidden_size=8192, intermediate_size=28672, num_hidden_layers=80, num_attention_heads=64, num_key_value_heads=8, vocab_size=128256)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        with kt.deferred():
            model = LlamaForCausalLM(config).to(torch.bfloat16)
            model.huge = torch.nn.Parameter(torch.randn(2, 10**6, 10**5)[1].T.contiguous() / 8)
        assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 200 * 1024
        assert sum(each.numel() for each in model.parameters()) > 170e9
        assert "whole" not in str(kt.init_plan(model))
        """
    )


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
    wanted = kt.init_module(models.recorded(models.Mixed), 1)
    monkeypatch.setattr("kindling.torch._boxes.is_shareable", lambda _: False)
    monkeypatch.setattr("kindling.torch._boxes._STAGED_BYTES", 200)
    models.assert_same(kt.init_module(models.recorded(models.Mixed), 1), wanted)


VARIED = [
    *(
        f"transformers/{kind}"
        for kind in [
            "bert",
            "gpt2",
            "llama",
            "t5",
            "mixtral",
            "qwen3_moe",
            "mamba",
            "mamba2",
            "gemma3",
            "clip",
            "wav2vec2",
            "whisper",
            "swin",
            "rwkv",
        ]
    ),
    *(
        f"timm/{family}"
        for family in [
            "vision_transformer",
            "resnet",
            "convnext",
            "efficientnet",
            "swin_transformer_v2",
            "levit",
        ]
    ),
]


@pytest.mark.parametrize("name", VARIED)
def test_an_architecture_starts_as_its_constructor_starts_it(name):
    pytest.importorskip("transformers")
    if name.startswith("timm") and not architectures.TIMM.exists():
        pytest.skip("timm is not installed")
    assert architectures.outcome_of(name) == ("right", name, "")
