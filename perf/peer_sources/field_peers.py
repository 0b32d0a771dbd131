"""Times GSTools and gaussianfft on one thread, and prints cells a second as JSON.

The fields have three dimensions and a length of 16 cells. The peers' sizes are smaller than
Kindling's, to save time; GSTools' rate is the same at any size, and an FFT's falls with it.
"""

import json
from functools import partial

import gaussianfft
import gstools
import numpy as np
from python_peers import rate

LENGTH = 16
# GSTools' model, and gaussianfft's with the range that it counts for that length.
MODELS = {
    "gaussian": (gstools.Gaussian(dim=3, len_scale=LENGTH), "gaussian", 1.954),
    "exponential": (gstools.Exponential(dim=3, len_scale=LENGTH), "exponential", 3),
    "matern": (gstools.Matern(dim=3, len_scale=LENGTH, nu=1.5), "matern32", 3.873),
}


def main() -> None:
    gstools.config.NUM_THREADS = 1
    rates = {}
    for name, (model, kind, ranges) in MODELS.items():
        field = gstools.SRF(model, seed=1)
        rates[f"gstools {name}"] = rate(partial(field.structured, [np.arange(28.0)] * 3), 28**3)
        variogram = gaussianfft.variogram(kind, *[ranges * LENGTH] * 3)
        simulate = partial(gaussianfft.simulate, variogram, *[128, 1.0] * 3)
        rates[f"gaussianfft {name}"] = rate(simulate, 128**3)
    print(json.dumps(rates))


if __name__ == "__main__":
    main()
