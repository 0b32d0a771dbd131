#!/usr/bin/env python3
"""Prints the polynomial coefficients of random/detail/transforms.inc. Needs mpmath.

The coefficients are part of the stream, so this records their origin; it is not a build step.
Each polynomial interpolates at Chebyshev nodes, which comes within a small factor of minimax.
"""

import struct
from collections.abc import Callable

import mpmath as mp

mp.mp.dps = 60
Function = Callable[[mp.mpf], mp.mpf]


def literal(value: mp.mpf, single: bool) -> str:
    """The nearest float or double, as a C++ hexadecimal literal."""
    number = float(value)
    if not single:
        return number.hex()
    digits, exponent = struct.unpack("f", struct.pack("f", number))[0].hex().split("p")
    return f"{digits[:-7]}p{exponent}F"


def show(name: str, function: Function, interval: list[mp.mpf], terms: int, single: bool) -> None:
    coefficients, error = mp.chebyfit(function, interval, terms, error=True)
    print(f"// {name}, highest power first, error {mp.nstr(error, 2)}")
    print(", ".join(literal(c, single) for c in coefficients))


def log_ratio(f: mp.mpf) -> mp.mpf:
    return -2 * mp.log1p(f) / f if f else mp.mpf(-2)


def sine_ratio(square: mp.mpf) -> mp.mpf:
    return mp.pi * mp.sinc(mp.pi * mp.sqrt(square))


def cosine(square: mp.mpf) -> mp.mpf:
    return mp.cos(mp.pi * mp.sqrt(square))


def main() -> None:
    mantissas = [mp.sqrt(0.5) - 1, mp.sqrt(2) - 1]
    squares = [mp.mpf(0), mp.mpf(0.25)]
    for single, log_terms, sine_terms, cosine_terms in ((True, 9, 5, 5), (False, 21, 9, 9)):
        show("-2 ln(1 + f) / f", log_ratio, mantissas, log_terms, single)
        show("sin(pi x) / x in x^2", sine_ratio, squares, sine_terms, single)
        show("cos(pi x) in x^2", cosine, squares, cosine_terms, single)
        print("// -2 ln 2:", literal(-2 * mp.log(2), single))


if __name__ == "__main__":
    main()
