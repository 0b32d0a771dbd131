"""Seeded odd calls, given to PyTorch's factories and to ours: both return the same, or both refuse."""

import math
import os
import random
import re
import warnings

import numpy as np
import pytest

# Earlier releases differ from it in a few of these calls.
torch = pytest.importorskip("torch", minversion="2.14")
kt = pytest.importorskip("kindling.torch")

CALLS = int(os.environ.get("KINDLING_ODD_CALLS", 1500))

# For each kind of parameter: ordinary values, then odd ones.
COUNTS = (
    [0, 1, 2, 5, 17],
    [-1, 2.0, True, np.int32(3), np.float32(2), torch.tensor(3), "3", None, (2,), 2**70],
)
SIZES = (
    [(), (3,), (2, 3), [4, 0], (1, 17)],
    [
        3,
        0,
        (-1,),
        (2.0,),
        (np.int8(2), torch.tensor(2)),
        torch.Size([2]),
        np.array([2, 3]),
        range(2),
        ((2,),),
        None,
        "3",
    ],
)
NUMBERS = (
    [0, 1, 5, -3, 0.5, -2.25, 10],
    [
        True,
        300,
        -129,
        70000.0,
        math.inf,
        math.nan,
        2j,
        np.float32(1.5),
        np.int64(2),
        torch.tensor(2.5),
        torch.tensor(4),
        "1",
        None,
        (1,),
        2**70,
    ],
)
BOUNDS = (
    [0, 1, 5, -3, 10, 100],
    [300, 2**31, 2**62, 2**70, 2.0, True, np.int16(7), torch.tensor(6), None, (4,)],
)
INPUTS = (
    [
        torch.ones(2, 3),
        torch.ones(3, 2).T,
        torch.ones(0),
        torch.ones((), dtype=torch.int32),
        torch.ones(4, 6)[::2, ::3],
    ],
    [
        torch.ones(2, 3, 4, 5).to(memory_format=torch.channels_last),
        torch.ones(1).expand(3, 2),
        torch.ones(2, dtype=torch.bool),
        None,
        3,
        "x",
    ],
)
CHANCES = (
    [torch.linspace(0, 1, 20), torch.linspace(0, 1, 20).reshape(4, 5).T, torch.zeros(0)],
    [
        torch.tensor(2.0),
        torch.tensor([math.nan]),
        torch.ones(2, dtype=torch.int64),
        torch.full((3,), 0.5).double(),
        None,
    ],
)
DTYPES = (
    [None, torch.float32, torch.float64, torch.int64],
    [
        torch.bool,
        torch.uint8,
        torch.int8,
        torch.int32,
        torch.float16,
        torch.complex64,
        float,
        int,
        3,
    ],
)
TRUTHS = [False, True], [1, "yes"]

SIZED = [{"size": SIZES}, {"first": COUNTS}, {"first": COUNTS, "second": COUNTS}]
SPACED = {"start": NUMBERS, "end": NUMBERS, "steps": COUNTS}
SIGNATURES = {
    **dict.fromkeys(["zeros", "ones", "empty", "rand", "randn"], SIZED),
    **{f"{name}_like": [{"input": INPUTS}] for name in ["zeros", "ones", "empty", "rand", "randn"]},
    "full": [{"size": SIZES, "fill_value": NUMBERS}],
    "full_like": [{"input": INPUTS, "fill_value": NUMBERS}],
    "randint": [{"low": BOUNDS, "high": BOUNDS, "size": SIZES}],
    "randint_like": [{"input": INPUTS, "low": BOUNDS, "high": BOUNDS}],
    "randperm": [{"n": COUNTS}],
    "normal": [{"mean": NUMBERS, "std": NUMBERS, "size": SIZES}],
    "bernoulli": [{"input": CHANCES}],
    "arange": [{"start": NUMBERS, "end": NUMBERS, "step": NUMBERS}],
    "linspace": [SPACED],
    "logspace": [SPACED | {"base": NUMBERS}],
    "eye": [{"n": COUNTS, "m": COUNTS}],
}


def odd_call(dice, function):
    """Some arguments are left out, and the later ones may be given by name."""

    def value(kind):
        return dice.choice(kind[dice.random() < 0.15])

    signature = dice.choice(SIGNATURES[function])
    given = [(name, value(kind)) for name, kind in signature.items() if dice.random() < 0.85]
    positional = dice.randint(0, len(given)) if dice.random() < 0.4 else len(given)
    keywords = dict(given[positional:])
    for name, kind in [("dtype", DTYPES), ("requires_grad", TRUTHS)]:
        if function != "bernoulli" and dice.random() < 0.35:
            keywords[name] = value(kind)
    return [each for _, each in given[:positional]], keywords


def outcome(library, function, arguments, keywords):
    torch.manual_seed(7)
    if library is kt and re.search("rand|normal|bernoulli", function):
        keywords = keywords | {"generator": kt.Generator(7, "mt19937")}
    try:
        with warnings.catch_warnings(action="ignore"):
            return getattr(library, function)(*arguments, **keywords)
    except (TypeError, ValueError, RuntimeError, OverflowError) as error:
        return error


# The rows of "Deliberate differences" in docs/pytorch.md, by the message of the one that refuses.
ONLY_WE_REFUSE = {
    "must be an int, not bool": "zeros ones empty rand randn",
    "expected a floating-point( or complex)? dtype": "randn randn_like normal",
    "does not fit 64 bits": "normal logspace",
    "expected a (finite )?(mean|std).* got (inf|nan)": "normal",
    "expected (finite bounds|real bounds|a base that is positive)": "logspace",
    "cannot hold the values": "normal logspace arange",
}


def may_only_we_accept(function, arguments, keywords, error):
    given = [*arguments, *keywords.values()]
    if function in ("normal", "bernoulli") and "not implemented for 'Long'" in str(error):
        return True
    if function == "normal":  # which has all the keywords, with tensors too
        return any(isinstance(each, torch.Tensor | np.ndarray) for each in given) or (
            "size" in keywords and not {"mean", "std"} <= set(keywords) and len(arguments) < 2
        )
    if function.endswith("_like"):
        return bool(arguments) and isinstance(arguments[0], np.generic)
    return function == "eye" and any(
        each is None for each in [*arguments[1:], keywords.get("m", 0)]
    )


def check(function, arguments, keywords):
    """Says whether both gave a tensor."""
    ours, theirs = (outcome(library, function, arguments, keywords) for library in (kt, torch))
    if isinstance(ours, Exception) and isinstance(theirs, Exception):
        return False
    if isinstance(ours, Exception):
        assert any(
            re.search(cause, str(ours)) and function in names.split()
            for cause, names in ONLY_WE_REFUSE.items()
        ), ours
        assert "floating-point" not in str(ours) or theirs.numel() == 0
        return False
    if isinstance(theirs, Exception):
        assert may_only_we_accept(function, arguments, keywords, theirs), theirs
        return False
    assert ours.requires_grad == theirs.requires_grad
    if "empty" in function:
        ours, theirs = ours.to("meta"), theirs.to("meta")
    tolerances = {}
    if function == "normal" and theirs.numel() and theirs.dtype != torch.float16:
        tolerances = {"rtol": 0, "atol": 4e-6 * max(theirs.detach().abs().max().item(), 1)}
    torch.testing.assert_close(
        ours, theirs, equal_nan=True, check_stride=ours.numel() > 1, **tolerances
    )
    return True


@pytest.mark.parametrize("function", SIGNATURES)
def test_odd_arguments_give_pytorchs_result_or_are_refused_by_both(function):
    dice = random.Random(function)
    compared = 0
    for _ in range(CALLS):
        arguments, keywords = odd_call(dice, function)
        try:
            compared += check(function, arguments, keywords)
        except AssertionError as error:
            error.add_note(f"{function} of {arguments} and {keywords}")
            raise
    assert 0.05 * CALLS < compared < 0.95 * CALLS
