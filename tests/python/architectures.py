"""Small forms of transformers' and timm's models, and their comparison with their own constructors.

Run alone, it checks every architecture that can be made small: architectures.py [NAME...]
"""

import collections
import contextlib
import copy
import functools
import math
import multiprocessing
import sys
import warnings
from pathlib import Path

import torch

import kindling as kd
import kindling.torch as kt

MOST_ELEMENTS = 40_000_000
# The greatest value of each setting, by the words in its name.
SMALL = {
    ("vocab_size",): 1200,
    ("layers", "n_layer", "depth"): 2,
    ("experts", "n_group", "topk_group"): 4,
    ("experts_per_tok",): 2,
    ("intermediate", "ffn", "d_ff", "mlp_dim"): 96,
    ("max_position_embeddings", "n_positions"): 256,
}
NARROW = {
    ("hidden_size", "d_model", "n_embd", "embed_dim"): 64,
    ("heads", "n_head"): 2,
    ("head_dim",): 32,
}
SMALL_NAMES = [
    "test_",
    "atto",
    "femto",
    "pico",
    "nano",
    "xxs",
    "xs",
    "tiny",
    "micro",
    "mini",
    "_t",
    "18",
    "26",
    "b0",
    "_s",
    "small",
]


def shrink(config, limits):
    for key, value in list(vars(config).items()):
        if hasattr(value, "to_dict"):
            shrink(value, limits)
        elif type(value) is int:
            most = [most for words, most in limits.items() if any(word in key for word in words)]
            if key.endswith("token_id") and value >= 1200:
                most = [7]
            with contextlib.suppress(Exception):
                setattr(config, key, min([value, *most]))
    return config


def is_small(make):
    try:
        with torch.device("meta"):
            return sum(each.numel() for each in make().parameters()) <= MOST_ELEMENTS
    except Exception:
        return False


def of_transformers(kind):
    import transformers

    transformers.logging.set_verbosity_error()
    for limits in (SMALL | NARROW, SMALL, {}):
        with contextlib.suppress(Exception):
            config = shrink(transformers.AutoConfig.for_model(kind), limits)
            has_head = type(config) in transformers.MODEL_FOR_CAUSAL_LM_MAPPING
            auto = transformers.AutoModelForCausalLM if has_head else transformers.AutoModel
            yield lambda auto=auto, config=config: auto.from_config(copy.deepcopy(config))


TIMM = Path(sys.base_prefix, "timm")


@functools.cache
def import_timm():
    # torchvision's compiled operators do not load beside conda-forge's PyTorch. No model needs them.
    for name in ("nms", "qnms"):
        torch.library.define(f"torchvision::{name}", "(Tensor a, Tensor b, float c) -> Tensor")
    sys.path.append(str(TIMM))
    import timm

    return timm


def of_timm(family):
    timm = import_timm()

    def guessed_size(name):
        return next((n for n, word in enumerate(SMALL_NAMES) if word in name), len(SMALL_NAMES))

    for name in sorted(timm.list_models(module=family), key=guessed_size)[:4]:
        yield functools.partial(timm.create_model, name)
        yield functools.partial(timm.create_model, name, depth=2)


def constructor_of(name):
    """Of a name such as "transformers/llama" or "timm/resnet"; None if it cannot be made small."""
    library, kind = name.split("/")
    return next(filter(is_small, (of_timm if library == "timm" else of_transformers)(kind)), None)


def tensors_in(model):
    found = dict(model.named_parameters()) | dict(model.named_buffers())
    for path, module in model.named_modules():
        attributes = vars(module).items()
        found |= {f"{path}:{key}": each for key, each in attributes if torch.is_tensor(each)}
    return {name: each.detach() for name, each in found.items()}


def distance(first, second):
    """Kolmogorov and Smirnov's, in units of its spread. Repeated values count once."""
    a, b = (
        each.flatten()[:: 1 + each.numel() // 200_000].double().sort().values
        for each in (first, second)
    )
    both = torch.cat([a, b])
    gaps = torch.searchsorted(a, both, right=True) - torch.searchsorted(b, both, right=True)
    return gaps.abs().max().item() / len(a) / math.sqrt(2 / len(b.unique_consecutive()))


def differences(ours, first, second):
    """Of our model from two that its constructor has built."""
    ours, first, second = map(tensors_in, (ours, first, second))
    if list(ours) != list(first):
        yield f"other names: {set(ours) ^ set(first)}"
        return
    copies = {}
    for name, own in ours.items():
        a, b = first[name], second[name]
        if (own.shape, own.dtype, own.device) != (a.shape, a.dtype, a.device):
            yield f"{name} is {own.shape} {own.dtype} on {own.device}"
            continue
        if a.is_meta:
            continue
        own, a, b = (torch.view_as_real(t) if t.is_complex() else t.to_dense() for t in (own, a, b))
        is_constant = (a == b) | (a.isnan() & b.isnan())
        is_wrong = is_constant & (own != a) & ~(own.isnan() & a.isnan())
        # Two draws agree by chance where there are few values to draw from.
        is_coarse = a.dtype.itemsize < 4 or not a.is_floating_point()
        chance = 0 if is_constant.all() else a.numel() if is_coarse else 2 + a.numel() // 10**5
        if is_wrong.sum() > chance:
            yield f"{name} has other constants"
        elif not is_constant.all():
            if distance(own, a) > 3:  # p = 3e-8
                yield f"{name} has another distribution: {own.std():.3g} for {a.std():.3g}"
            original = copies.setdefault(
                (*a.flatten()[:4].tolist(), *b.flatten()[:4].tolist(), a.shape), name
            )
            if torch.equal(first[original], first[name]) != torch.equal(ours[original], ours[name]):
                yield f"{name} is a copy of {original} in only one of them"


def built_twice(make):
    """Unwritten memory is NaN meanwhile, and then 0, as init_module leaves a buffer of it."""
    models = []
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        for seed in (1, 2):
            torch.manual_seed(seed)
            models.append(make())
    finally:
        torch.use_deterministic_algorithms(False)
    for model in models:
        for buffer in model.buffers():
            if buffer.is_floating_point() and buffer.isnan().all():
                buffer.zero_()
    return models


def recorded(make):
    with kt.deferred():
        return make()


def outcome_of(name):
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    try:
        make = constructor_of(name)
        references = built_twice(make)
    except Exception:
        return "not small", name, ""
    try:
        model = kt.init_module(recorded(make), seed=7)
    except Exception as error:
        cause = " ".join(str(error).split())[:300]
        return "refused" if isinstance(error, kd.Error) else "failed", name, cause
    found = list(differences(model, *references))
    return "different" if found else "right", name, "; ".join(found[:3])


def main():
    import transformers.models.auto.modeling_auto as auto
    from transformers import AutoModel, GPT2Model  # noqa: F401  (once, for all the workers)

    names = sys.argv[1:] or [
        *(
            f"transformers/{kind}"
            for kind in {**auto.MODEL_MAPPING_NAMES, **auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES}
        ),
        *(f"timm/{family}" for family in (import_timm().list_modules() if TIMM.exists() else ())),
    ]
    counts = collections.Counter()
    with multiprocessing.get_context("fork").Pool(maxtasksperchild=4) as pool:
        for outcome, name, detail in pool.imap_unordered(outcome_of, names):
            counts[name.split("/")[0], outcome] += 1
            if outcome != "right":
                print(outcome, name, detail, flush=True)
    for (library, outcome), count in sorted(counts.items()):
        print(f"{library}: {count} {outcome}")
    totals = collections.Counter(outcome for _, outcome in counts.elements())
    built = totals.total() - totals["not small"]
    sys.exit(
        not built
        or bool(totals["different"] or totals["failed"])
        or totals["refused"] > built / 100
    )


if __name__ == "__main__":
    main()
