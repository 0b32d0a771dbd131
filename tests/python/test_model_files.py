"""load_into and write_deck in one process."""

from pathlib import Path

import pytest

import kindling as kd

torch = pytest.importorskip("torch")
kt = pytest.importorskip("kindling.torch")
models = pytest.importorskip("models")
architectures = pytest.importorskip("architectures")
nn = torch.nn


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_models_deck_gives_its_values_and_loads_tied(dtype):
    def make():
        return models.recorded(models.Mixed).to(dtype)

    with pytest.raises(kd.Error, match="tokens is not one factory"):
        kt.write_deck(make(), "model.toml", 7)
    rules = {"tokens": nn.init.trunc_normal_, "gates": nn.init.eye_}
    kt.write_deck(make(), "model.toml", 7, rules)
    with pytest.raises(FileExistsError):
        kt.write_deck(make(), "model.toml", 8, rules)
    kd.run("model.toml", "model.h5")
    loaded = kt.load_into(make(), "model.h5")
    models.assert_same(loaded, kt.init_module(make(), 7, rules))
    assert loaded.head.weight is loaded.embedding.weight
    models.assert_same(kt.load_into(models.Mixed().double(), "model.h5"), loaded.double())


def test_a_file_that_does_not_fit_changes_nothing():
    kd.write("a.h5", {"weight": kd.ones(2, 3)})
    model = nn.Linear(3, 2)
    with pytest.raises(KeyError, match="bias"):
        kt.load_into(model, "a.h5")
    with pytest.raises(kd.Error, match=r"\(2, 3\) in a.h5"):
        kt.load_into(nn.Linear(2, 3), "a.h5")
    assert model.weight.max() < 1 and kt.load_into(model, "a.h5", strict=False).weight.min() == 1


def test_a_deck_has_persistent_buffers_or_is_refused():
    def make():
        model = nn.BatchNorm1d(3)
        model.register_buffer("ids", torch.arange(5).expand(1, -1))
        model.register_buffer("scale", torch.tensor([0.5, 0.5]))
        return model

    kt.write_deck(models.recorded(make), "model.toml", 1)
    kd.run("model.toml", "model.h5")
    models.assert_same(kt.load_into(models.recorded(make), "model.h5"), make())
    with pytest.raises(kd.Error, match="mask is not one factory"):
        kt.write_deck(
            models.recorded(
                lambda: models.written(
                    make(), lambda m: m.register_buffer("mask", torch.ones(3, 3).tril())
                )
            ),
            "other.toml",
            1,
        )


class WithExtraState(nn.Linear):
    state = torch.zeros(2)

    def get_extra_state(self):
        return self.state

    def set_extra_state(self, state):
        self.state = state


def test_strict_loading_takes_just_the_names_of_the_state_dict():
    def stack(count):
        return nn.Sequential(*(WithExtraState(2, 2) for _ in range(count)))

    four = stack(4)
    four[1].state = torch.ones(2)
    kd.write("four.h5", torch.compile(four).state_dict())
    with pytest.raises(KeyError, match="also has '2._extra_state'"):
        kt.load_into(stack(2), "four.h5")
    models.assert_same(kt.load_into(stack(2), "four.h5", strict=False), four[:2])
    assert kt.load_into(torch.compile(stack(4)), "four.h5")._orig_mod[1].state.tolist() == [1, 1]
    models.assert_same(kt.load_into(WithExtraState(2, 2), "four.h5", prefix="3"), four[3])
    kd.write("plain.h5", nn.Linear(2, 2).state_dict())
    with pytest.raises(KeyError, match="no dataset '_extra_state'"):
        kt.load_into(WithExtraState(2, 2), "plain.h5")


@pytest.mark.parametrize("build", [models.on_meta, models.recorded])
def test_llamas_frequencies_are_computed_also_after_to_empty(build):
    pytest.importorskip("transformers")
    make = architectures.constructor_of("transformers/llama")
    wanted = make()
    kd.write("llama.h5", wanted.state_dict())
    for model in (build(make), build(make).to_empty(device="cpu")):
        models.assert_same(kt.load_into(model, "llama.h5"), wanted)
    model = kt.init_module(build(make).to_empty(device="cpu"), 1)
    assert torch.equal(model.model.rotary_emb.inv_freq, wanted.model.rotary_emb.inv_freq)
    models.assert_same(model, kt.init_module(make(), 1))


def test_an_unknown_buffer_is_not_left_unwritten_by_a_load():
    kd.write("mixed.h5", models.Mixed().state_dict())
    with pytest.raises(kd.Error, match="frequencies: its constructor was not recorded"):
        kt.load_into(models.on_meta(models.Mixed).to_empty(device="cpu"), "mixed.h5")


@pytest.mark.parametrize("build", [models.on_meta, models.recorded])
def test_gpt2s_own_rules_give_the_shipped_deck(build):
    transformers = pytest.importorskip("transformers")
    model = build(lambda: transformers.GPT2LMHeadModel(transformers.GPT2Config()))
    kt.write_deck(model, "gpt2.toml", seed=2019)
    ours, shipped = (
        {each["name"]: each["digest"] for each in kd.run(deck, discard=True)["tensors"]}
        for deck in ("gpt2.toml", Path(__file__).parents[2] / "inputs/gpt2.toml")
    )
    assert len(ours) == 148 and ours == shipped
