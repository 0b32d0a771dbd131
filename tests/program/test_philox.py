"""The philox engine against public recordings of real cards, and docs/pytorch.md written again."""

import hashlib
import math
import re
import sys
from fractions import Fraction

import h5py
import numpy as np
import pytest
from driver import ROOT, contents, deck, digests, refusal, report, run

sys.path.insert(0, str(ROOT / "examples"))
from load_state_dict import read_array  # noqa: E402

# An H100 SXM with seed 20260914: how each SHA-256 begins, in tests/native/rng_golden.json of
# github.com/gabrieldemarmiesse-ai-agent/torch-mojo-backend.
H100_DIGESTS = {
    "rand 1000": "5b58951c106de484ffd5a636",
    "rand 1000 --dtype float16": "eb0aa7aeb70ae1ac243990a0",
    "rand 4096 --dtype bfloat16": "ab86645c995ac9d2d3ee494a",
    "rand 1000 --dtype float64": "64ca24deff0b51f5365be41d",
    "uniform 1000 --low -2.5 --high 7.25": "a98fddad19c58b8153d827fe",
    "uniform 1000 --low 0.1 --high 1 --dtype float16": "e0d888e2d9cff812217d56f3",
    "uniform 1000 --low -2.5 --high 7.25 --dtype bfloat16": "655f73241c97d5e009fd75d7",
    "randint 200 --low 3 --high 9": "d50ee37a2cb243929e1285ee",
    "randint 1000 --low -1099511627776 --high 1099511627776": "a2a8aef9b2c6e021a5a76a0e",
    "randint 1000 --high 268435456 --dtype int32": "7ffb58123908fe6643a67883",
    "randint 1000 --high 268435455 --dtype int32": "c1535d0e28be71034c233c73",
    "randint 1000 --high 256 --dtype uint8": "ea19fe88e1755337a41a311f",
    "randint 1000 --high 1125899906842624 --dtype float64": "8d4999c791c747928a1a00ba",
    "bernoulli 1000 --p 0.3": "774014839f947ac207992973",
    "bernoulli 1000 --p 0.3 --dtype float64": "82893327a35f4f1d8cf6b449",
}
H100_NORMALS = {
    "float32": [-0.052022479474544525, 0.5388752818107605, -1.3732280731201172, 1.0661687850952148],
    "float64": [-1.0545950984970962, -1.2283209950039147, -0.4576609601887102, -1.5768568388102913],
}
# PyTorch's issues 47347, 143086 and 97097: the last values that each call printed.
PRINTED = {
    "rand 5 --seed 0": [0.3990, 0.5167, 0.0249, 0.9401, 0.9459],
    "randn 9483264 --seed 1": [-0.6970, -0.7780, 0.3267],
    "randn 9483264 --seed 1 --card A100": [0.1549, -0.6797, -0.1656],
    f"normal 100000 --mean 5 --std {5**0.5} --seed 14 --card 48x1536": [8.2207, 6.5395, 4.2604],
}


def generated(arguments):
    run(f"{arguments} --engine philox -o x.h5 --no-sync --force")
    with h5py.File("x.h5") as file:
        return read_array(file["tensor"])


def printed(arguments):
    text = run(f"{arguments} --engine philox").stdout.partition("]")[0]
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", text)]


@pytest.mark.parametrize("arguments", H100_DIGESTS)
def test_uniforms_integers_and_bernoulli_are_an_h100s(arguments):
    values = generated(f"{arguments} --seed 20260914")
    assert hashlib.sha256(values.tobytes()).hexdigest().startswith(H100_DIGESTS[arguments])


def test_normals_are_near_an_h100s():
    singles, doubles = (generated(f"randn 1000 --seed 20260914 --dtype {t}") for t in H100_NORMALS)
    assert singles[:4] == pytest.approx(H100_NORMALS["float32"], abs=2e-6, rel=0)
    assert doubles[:4] == pytest.approx(H100_NORMALS["float64"], abs=0, rel=3 * 2**-52)


@pytest.mark.parametrize("arguments", PRINTED)
def test_each_card_prints_what_pytorch_did(arguments):
    assert printed(arguments)[-len(PRINTED[arguments]) :] == PRINTED[arguments]


def philox(seed, block, thread):
    c, k = [block % 2**32, block >> 32, thread % 2**32, thread >> 32], [seed % 2**32, seed >> 32]
    for _ in range(10):
        first, second = c[0] * 0xD2511F53, c[2] * 0xCD9E8D57
        c = [second >> 32 ^ c[1] ^ k[0], second % 2**32, first >> 32 ^ c[3] ^ k[1], first % 2**32]
        k = [(k[0] + 0x9E3779B9) % 2**32, (k[1] + 0xBB67AE85) % 2**32]
    return c


def test_the_model_has_random123s_known_answer():
    assert philox(2**64 - 1, 2**64 - 1, 2**64 - 1) == [
        0x408F276D,
        0x41C83B0E,
        0xA20BC7C6,
        0x6D5451FD,
    ]


def threads_for(count, card):
    return min(256 * -(-count // 256), card)


def launches(count, width):
    if 1 + (count - 1) * width < 2**31:
        return [count]
    return launches(count // 2, width) + launches(count - count // 2, width)


def origin(index, count, width, values, card):
    """The block, thread and value of an element of a generator's first call."""
    blocks = [-(-n // (threads_for(n, card) * values)) for n in [count, *launches(count, width)]]
    block = blocks[0] if len(blocks) > 2 else 0
    for size, used in zip(launches(count, width), blocks[1:], strict=True):
        if index < size:
            row, thread = divmod(index, threads_for(size, card))
            return block + row // values, thread, row % values
        index, block = index - size, block + used
    return block, None, None  # where the next call starts


@pytest.mark.parametrize("count", [2**29, 2**29 + 1, 2**30 + 1, 3 * 2**30 - 1, 2**39 + 1000])
def test_a_tensor_past_two_gibibytes_is_halved_and_so_moves_the_next(count):
    card, huge = 58 * 1536, {"factory": "randint", "high": 10**8, "dtype": "int32"}
    shown = printed(f"randint {count} --high {10**8} --dtype int32 --seed 9 --card l4")
    indices = [0, 1, 2, count - 3, count - 2, count - 1]
    origins = [origin(index, count, 4, 4, card) for index in indices]
    assert shown == [philox(9, block, thread)[value] % 10**8 for block, thread, value in origins]
    deck({"name": "a", "size": count} | huge, {"name": "b", "size": 1} | huge)
    job = f"run deck.toml --engine philox --card l4 --seed 9 --as-rank {2**31 - 2}/{2**31 - 1}"
    after = philox(9, origin(count, count, 4, 4, card)[0], 0)[0] % 10**8
    same = digests(f"full 1 --fill-value {after} --dtype int32 --discard")["tensor"]
    assert digests(job)["b"] == same


def card_normal32(words, value):
    first, second = (np.float32(word) for word in words[value // 2 * 2 :][:2])
    step = float(np.float32(2 * math.pi)) / 2**32
    radius = math.sqrt(-2 * math.log(np.float32(float(first) / 2**32 + 2**-33)))
    angle = float(np.float32(float(second) * step + step / 2))
    # A card's own sine may be 5.2e-7 off, which leaves this much of the 2e-6.
    return radius * (math.sin, math.cos)[value % 2](angle), 1.4e-6 * max(1, radius)


def card_normal64(words, value):
    u, turn = (float(Fraction(2 * (a ^ b << 21) + 1, 2**54)) for a, b in (words[:2], words[2:]))
    # From the nearest zero of the sine, in more precision than a double has.
    halves = np.longdouble(2 * turn) + value / 2
    nearest = round(float(halves))
    sine = (-1) ** nearest * np.sin((halves - nearest) * 4 * np.arctan(np.longdouble(1)))
    exact = float(np.sqrt(-2 * np.log(np.longdouble(u))) * sine)
    return exact, 4 * math.ulp(exact)


@pytest.mark.parametrize(
    ("dtype", "values", "model"), [("float32", 4, card_normal32), ("float64", 2, card_normal64)]
)
def test_normals_follow_the_specification(dtype, values, model):
    seed, count = 2**63 + 11, 20_000
    for index, got in enumerate(
        generated(f"randn {count} --dtype {dtype} --card 3x512 --seed {seed}")
    ):
        block, thread, value = origin(index, count, 16 // values, values, 3 * 512)
        want, tolerance = model(philox(seed, block, thread), value)
        assert abs(float(got) - want) <= tolerance, index


def test_a_decks_tensors_are_calls_in_order_and_its_card_is_recorded():
    pair = {"name": "t{0..1}", "factory": "rand", "size": 300}
    deck(pair, top='engine = "philox"\nseed = 777')
    facts = report("run deck.toml -o x.h5 --card V100")
    joined = b"".join(contents("x.h5").values())
    assert hashlib.sha256(joined).hexdigest().startswith("6f37737583ec7119aa9c2686")
    with h5py.File("x.h5") as file:
        assert facts["card"] == "v100" and 'card = "v100"' in file.attrs["deck"]
        assert file["t1"].attrs["recipe"].endswith('"card":"v100","offset":4}')
    run("verify x.h5", ranks=2)
    assert "other tensors" in refusal("run deck.toml -o x.h5 --resume")


def test_a_card_or_call_that_cannot_be_had_is_refused_with_its_line():
    tensor = {"name": "x", "factory": "randperm", "n": 5}
    for top, part in [
        ('card = "a100"', "deck.toml:1: card: only the engine philox"),
        ('engine = "philox"\ncard = "a101"', "deck.toml:2: card: unknown card 'a101'"),
        ('engine = "philox"\ncard = ""', "deck.toml:2: card: expected the name"),
        ('engine = "philox"', "randperm: the engine philox does not give"),
    ]:
        assert part in refusal(f"run {deck(tensor, top=top)} --discard")
