#!/usr/bin/env python3
"""Records the operations that compare, choose, reduce and regroup, with their gradients."""

import argparse
import json
import math
import warnings

import torch
from record import DTYPES, FLOATS, INTEGERS, build, dice, expectation, layout

REALS = DTYPES[:-2]
CAUSES = {
    "Dimension out of range": "dim_out_of_range",
    "must match the size": "shape_mismatch",
    "Sizes of tensors must match": "sizes_differ",
    "stack expects each tensor": "sizes_differ",
    "view size is not compatible": "no_view",
    "start_dim cannot come after": "dims_reversed",
    "at least 2 dimensions": "wrong_rank",
    "index out of range": "index_out_of_range",
    "INDICES element is out of DATA": "index_out_of_range",
    "is out of bounds for dimension": "index_out_of_range",
    "can't be cast to the desired": "result_dtype",
    "only support floating point": "unsupported_dtype",
    "not implemented for": "unsupported_dtype",
    "Expected reduction dim": "nothing_to_reduce",
    "without overflow": "value_overflow",
}
# Where the recorded name or arguments are not PyTorch's.
FUNCTIONS = {
    "tensor": lambda x: x,
    "grad": lambda x: x.grad,
    "min": lambda x, **keywords: x.amin(**keywords) if keywords.get("dim") else x.min(),
    "max": lambda x, **keywords: x.amax(**keywords) if keywords.get("dim") else x.max(),
    "cat": lambda dim, *tensors: torch.cat(tensors, dim),
    "stack": lambda dim, *tensors: torch.stack(tensors, dim),
    "where": torch.where,
}
VIEWS = {"view", "flatten", "squeeze", "unsqueeze"}
ROUNDED = {"var", "std", "div_", "abs", "grad"}


def tensor(name, dtypes, size, values=None, **more):
    description = layout(dtypes, size) | more
    kind = description["dtype"]
    if values is None:
        values = [0, 1] if kind == "bool" else [0, 1, 2, 3, 5] + [-1, -4] * (kind != "uint8")
        values += [0.1, -2.5] * (kind in FLOATS)
        values += ["nan", "inf"] * (kind in FLOATS and not more and dice.random() < 0.2)
    description["values"] = [dice.choice(values) for _ in range(math.prod(size))]
    return {"fn": "tensor", "args": [], "input": description, "as": name}


def call(fn, *args, **kwargs):
    return {"fn": fn, "args": list(args), "kwargs": kwargs, "as": "y"}


def without_wrapping(b, a):
    """PyTorch wraps a negative scalar that it compares with uint8, and Kindling does not."""
    given = b["input"]
    if a["input"]["dtype"] != "uint8" or given["size"] or given["dtype"] not in INTEGERS:
        return b
    return b | {"input": given | {"values": [abs(given["values"][0])]}}


def random_operation(dtypes, **more):
    size = [dice.choice([1, 2, 3, 5]) for _ in range(dice.randint(1, 3))]
    dim = dice.randint(-len(size), len(size) - 1 + (dice.random() < 0.05))
    dims = dice.sample(range(len(size)), dice.randint(0, len(size)))
    over = {"dim": dims, "keepdim": dice.random() < 0.5} if dims else {}
    a = tensor("a", dtypes, size, **more)
    same = [a["input"]["dtype"]]
    b = tensor("b", dice.choice([same, dtypes]), dice.choice([size, size[-1:], []]), **more)
    longer = [n + (d == dim % len(size) or dice.random() < 0.03) for d, n in enumerate(size)]
    mask = tensor("m", ["bool"], dice.choice([size, size[-1:]]))
    places = range(size[dim % len(size)] + (dice.random() < 0.1))
    number = dice.choice([0, 1, 3, 0.1, 2.5])
    other = dice.choice(["$b", "$b", number])
    copy = call("clone", "$a") | {"as": "c"}
    return [a] + dice.choice(
        [
            [
                without_wrapping(b, a),
                call(dice.choice(["eq", "ne", "lt", "le", "gt", "ge"]), "$a", other),
            ],
            [b, mask, call("where", "$m", *dice.sample(["$a", other], 2))],
            [mask, copy, call("masked_fill_", "$c", "$m", dice.choice([0, 1]))],
            [b, copy, call("div_", "$c", dice.choice(["$b", 4]))],
            [call(dice.choice(["triu", "tril"]), "$a", dice.randint(-3, 3))],
            [
                tensor("i", INTEGERS[3:], [dice.randint(0, 6)], places),
                call("index_select", "$a", dim, "$i"),
            ],
            [call("abs", "$a")],
            [call("clamp", "$a", *dice.choice([[0.5, 3.5], [number, None], [None, 4], [4, 2.2]]))],
            [call(dice.choice(["min", "max"]), "$a", **over)],
            [call(dice.choice(["var", "std"]), "$a", correction=dice.randint(0, 1), **over)],
            [b, call("equal", "$a", dice.choice(["$a", "$b"]))],
            [
                tensor("b", same, size[-1:]),
                call(
                    "allclose",
                    "$a",
                    dice.choice(["$a", "$b"]),
                    rtol=dice.choice([0.0, 0.7]),
                    atol=dice.choice([0.0, 3.3, 9.9]),
                    equal_nan=dice.random() < 0.5,
                ),
            ],
            [call("view", "$a", dice.choice([[-1], [size[0], -1], [1, *size]]))],
            [call("flatten", "$a", dice.choice([0, -1]), dim)],
            [dice.choice([call("squeeze", "$a"), call("squeeze", "$a", dim)])],
            [call("unsqueeze", "$a", dim)],
            [tensor("b", dtypes, longer, **more), call("cat", dim, "$a", "$b", "$a")],
            [tensor("b", dtypes, size, **more), call("stack", dim, "$a", "$b")],
            [call("new_zeros", "$a", [2, 3])],
        ]
    )


def run(step, named):
    """Makes the call, and notes in the step what it gave."""
    args = [named[a] if isinstance(a, str) else a for a in step["args"]]
    if "input" in step:
        given = step["input"] | {"values": [float(v) for v in step["input"]["values"]]}
        args = [build(given).requires_grad_(given.get("requires_grad", False))]
    function = FUNCTIONS.get(step["fn"]) or getattr(torch.Tensor, step["fn"])
    try:
        result = function(*args, **step.get("kwargs", {}))
    except (RuntimeError, IndexError) as error:
        causes = [label for part, label in CAUSES.items() if part in str(error)]
        if not causes:
            raise
        step["expected"] = {"error": True, "cause": causes[0]}
        return None
    named["$" + step.get("as", "")] = result
    if isinstance(result, bool):
        step["expected"] = {"value": int(result)}
    elif isinstance(result, torch.Tensor) and "input" not in step:
        # A float64 scalar does not promote a tensor, so its gradient has that tensor's rounding.
        is_scalars_gradient = step["fn"] == "grad" and result.dim() == 0
        computed_in = str(named["$g"].dtype)[6:] if is_scalars_gradient else None
        step["expected"] = expectation(
            result.detach(), 4 if step["fn"] in ROUNDED else 0, computed_in
        )
        # The stride that reshaping gives a dimension of size 1 addresses nothing, and may differ.
        if step["fn"] in VIEWS and (1 not in result.shape or "squeeze" in step["fn"]):
            step["expected"]["strides"] = list(result.stride())
    return result


def case_steps():
    differentiates = dice.random() < 0.4
    named = {}
    steps = (
        random_operation(FLOATS[2:], requires_grad=True)
        if differentiates
        else random_operation(dice.choice([REALS, FLOATS]))
    )
    result = [run(step, named) for step in steps][-1]
    if getattr(result, "requires_grad", False):
        weights = tensor("g", [str(result.dtype)[6:]], list(result.shape), [1, 2, -3])
        backward = [weights, call("backward", "$y", "$g")]
        backward += [call("grad", leaf) for leaf in ("$a", "$b") if leaf in named]
        for step in backward:
            run(step, named)
        steps += backward
    return steps


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=400)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    dice.seed(options.seed)
    for number in range(options.count):
        case = {"id": f"checks.{options.seed}.{number}", "fn": "steps", "steps": case_steps()}
        print(json.dumps(case, separators=(",", ":")))


if __name__ == "__main__":
    main()
