#!/usr/bin/env python3
"""Records random cases from PyTorch, in the format of data/README.md, to standard output."""

import argparse
import json
import math
import random
import warnings

import torch

FLOATS = ["float16", "bfloat16", "float32", "float64"]
INTEGERS = ["uint8", "int8", "int16", "int32", "int64"]
DTYPES = ["bool", *INTEGERS, *FLOATS, "complex64", "complex128"]
EPSILON = {"float16": 1e-3, "bfloat16": 8e-3, "float32": 1.2e-7, "complex64": 1.2e-7}
# By a part of PyTorch's message.
CAUSES = {
    "inconsistent with step sign": "step_sign",
    "required rank": "memory_format_rank",
    "can't be cast to the desired": "result_dtype",
    "doesn't match the broadcast shape": "shape_mismatch",
    "out of bounds for": "bound_outside_dtype",
    "dimensions are supported": "wrong_rank",
    "divisible by groups": "groups_do_not_divide",
    "could not infer output dtype": "unsupported_dtype",
    "not supported": "unsupported_dtype",
}
dice = random.Random()


def plain(value):
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def build(description):
    size, strides = description["size"], description["strides"]
    span = 1 + sum((n - 1) * s for n, s in zip(size, strides, strict=True)) if all(size) else 0
    tensor = torch.full([span], 7, dtype=getattr(torch, description["dtype"])).as_strided(
        size, strides
    )
    if "values" in description:
        tensor.copy_(torch.tensor(description["values"], dtype=torch.float64).reshape(size))
    return tensor


def call(step, named):
    args = [named.get(a, a) if isinstance(a, str) else a for a in step["args"]]
    args = [build(step["input"]), *args] if "input" in step else args
    names = ("dtype", "memory_format")
    kwargs = {k: getattr(torch, v) if k in names else v for k, v in step.get("kwargs", {}).items()}
    special = {"tensor": lambda x: x, "str": str}
    homes = (torch, torch.nn.init, torch.Tensor)
    function = special.get(step["fn"]) or next(
        getattr(h, step["fn"]) for h in homes if hasattr(h, step["fn"])
    )
    return function(*args, **kwargs)


def expectation(result, slack, computed_in=None):
    """`slack` scales the tolerance; None leaves the values out, 0 asks for them exactly."""
    if isinstance(result, str):
        return {"text": result}
    if not isinstance(result, torch.Tensor):
        return {}
    dtype = str(result.dtype).removeprefix("torch.")
    expected = {"shape": list(result.shape), "dtype": dtype}
    if slack is None:
        return expected | {"strides": list(result.stride())}
    reals = torch.view_as_real(result) if result.is_complex() else result
    if slack and reals.is_floating_point():
        epsilon = max(EPSILON.get(each, 2.3e-16) for each in (dtype, computed_in))
        expected |= {"atol": slack * min(epsilon, 1.2e-7) * 40, "rtol": epsilon * 2}
    return expected | {"values": [plain(v) for v in reals.flatten().tolist()]}


def layout(dtypes, size=None, overlap=False):
    size = (
        [dice.choice([1, 2, 3, 5, 17]) for _ in range(dice.randint(0, 3))] if size is None else size
    )
    strides, stride = [0] * len(size), dice.choice([1, 1, 1, 2])
    order = (
        dice.sample(range(len(size)), len(size))
        if dice.random() < 0.5
        else reversed(range(len(size)))
    )
    for d in order:
        strides[d], stride = stride, stride * max(size[d], 1)
    if overlap:
        strides = [dice.choice([s, s, 0, 1, 2 * s]) for s in strides]
    return {"size": size, "strides": strides, "dtype": dice.choice(dtypes)}


def step(fn, *args, slack=0, **more):
    return {"fn": fn, "args": list(args), **more}, slack


def random_call():
    size, low = [dice.choice([0, 1, 3, 15, 16, 17, 40])], round(dice.uniform(-3, 3), 2)
    reals = {"dtype": dice.choice([*FLOATS, "complex64", "complex128"])}
    matrix = layout(FLOATS, [dice.randint(1, 6), dice.randint(1, 6)])
    high = 2 ** dice.randint(1, 62) + dice.randint(-1, 1)
    return dice.choice(
        [
            step("rand", size, kwargs=reals),
            step("randn", size, kwargs=reals, slack=1),
            step("normal", low, 0.5, size, kwargs=reals, slack=1),
            step(
                "randint",
                dice.choice([0, -high]),
                high,
                size,
                kwargs={"dtype": dice.choice(DTYPES[:-2] + ["int64"] * 9)},
            ),
            step("randperm", size[0]),
            step("randn_like", input=layout(FLOATS), slack=1),
            step("uniform_", low, low + dice.choice([0.3, 1, 7.7]), input=layout(FLOATS)),
            step("normal_", low, 2.0, input=layout(FLOATS), slack=2),
            step("bernoulli_", dice.random(), input=layout(FLOATS + INTEGERS)),
            step(dice.choice(["xavier_uniform_", "kaiming_uniform_"]), abs(low), input=matrix),
            step(dice.choice(["xavier_normal_", "kaiming_normal_"]), 0.7, input=matrix, slack=2),
            step("trunc_normal_", 0.0, 0.02, input=matrix, slack=1),
        ]
    )


def filled(dtypes, size=None):
    description = layout(dtypes, size)
    return description | {
        "values": [dice.choice([1, 2, 3, 5, 8]) for _ in range(math.prod(description["size"]))]
    }


def operation():
    size = dice.choice([[], [3], [2, 3]])
    first = step("tensor", input=filled(DTYPES[:-2], size), **{"as": "a"})
    second = step("tensor", input=filled(DTYPES[:-2], dice.choice([[], [3]])), **{"as": "b"})
    other = dice.choice(["$b", "$b", 3, 2.5])
    binary = step(dice.choice(["add", "sub", "mul", "div", "add_", "mul_"]), "$a", other, slack=1)
    unary = step(dice.choice(["neg", "log", "sqrt", "tanh", "relu", "sum", "mean"]), "$a", slack=1)
    return [first, second, dice.choice([binary, binary, unary])]


def random_steps():
    numbers = [
        dice.choice([dice.randint(-20, 99), round(dice.uniform(-20, 99), 1)]) for _ in range(2)
    ]
    dtype = {"dtype": dice.choice(INTEGERS[1:] + FLOATS[2:])}
    shown = layout(FLOATS + INTEGERS[4:])
    scale = 10.0 ** dice.randint(-6, 9)
    shown["values"] = [
        round(dice.gauss(0, 1), dice.choice([0, 6, 6])) * scale
        for _ in range(math.prod(shown["size"]))
    ]
    like = layout(
        DTYPES, [dice.choice([0, 1, 1, 2, 3, 4]) for _ in range(dice.randint(0, 6))], overlap=True
    )
    formats = ["preserve_format"] * 4 + ["contiguous_format", "channels_last", "channels_last_3d"]
    return dice.choice(
        [
            [
                step("manual_seed", dice.getrandbits(64)),
                random_call(),
                random_call(),
                random_call(),
                step("randint", 0, 2**27, [2]),
            ],
            operation(),
            [step("linspace", *numbers, dice.randint(0, 24), kwargs=dtype, slack=5)],
            [step("arange", *sorted(numbers), dice.choice([3, 7, 4.3, -1]), kwargs=dtype, slack=5)],
            [
                step(
                    "zeros_like",
                    input=like,
                    kwargs={"memory_format": dice.choice(formats)},
                    slack=None,
                )
            ],
            [step("str", input=shown)],
        ]
    )


def initialiser_steps():
    """For the initialisers that work on a whole matrix or kernel."""
    size = [dice.choice([1, 2, 4, 6]) for _ in range(dice.choice([1, 2, 2, 2, 2, 3, 4]))]
    if len(size) > 2:
        size[2:] = [dice.randint(1, 3) for _ in size[2:]]
    single, double = (layout([dtype], size[:2]) for dtype in FLOATS[2:])
    kernel = layout(FLOATS + INTEGERS, size)
    made = dice.choice(
        [
            step("eye_", input=kernel),
            step("dirac_", dice.choice([1, 2, 3]), input=kernel),
            step("orthogonal_", 1.5, input=single, slack=100),
            step("orthogonal_", 0.5, input=double, slack=1000),
            step("sparse_", dice.choice([0.0, 0.3, 0.5, 1.0]), 0.5, input=single, slack=1),
        ]
    )
    return [step("manual_seed", dice.getrandbits(32)), made, step("randint", 0, 2**27, [2])]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--initialisers", action="store_true", help="record those instead")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    dice.seed(options.seed)
    for number in range(options.count):
        named, steps = {}, []
        for made, slack in initialiser_steps() if options.initialisers else random_steps():
            try:
                named["$" + made.get("as", "")] = result = call(made, named)
                steps.append(made | {"expected": expectation(result, slack)})
            except (RuntimeError, ValueError) as error:
                cause = next(label for part, label in CAUSES.items() if part in str(error))
                steps.append(made | {"expected": {"error": True, "cause": cause}})
        group = "initialisers" if options.initialisers else "recorded"
        case = {"id": f"{group}.{options.seed}.{number}", "fn": "steps", "steps": steps}
        print(json.dumps(case, separators=(",", ":")))


if __name__ == "__main__":
    main()
