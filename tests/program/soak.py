"""A seeded soak: jobs on one to three hosts are killed and given faults until they finish.
It fails on a hang, on a refusal to resume, and on any wrong byte under the final name."""

import argparse
import contextlib
import errno
import os
import random
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from cluster import HOSTS, Cluster
from driver import contents, deck, files, io_layers, run, start

ENVIRONMENT = {
    "KINDLING_COLLECTIVE_TIMEOUT": "10s",
    "OMP_PROC_BIND": "false",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_mtl": "^psm,psm2,ofi",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
LAYERS = list(io_layers().values())
MODES = {
    "direct": "",
    "posix": "--method posix",
    "mpiio": "--method mpiio",
    "collective": "--set io.collective=true",
    "compressed": "--compress",
}
BLOWS = ["all hosts killed", "one host killed", "rank killed in a call", "call fails", "disk fills"]
PATIENCE = 60


def new_job(dice):
    """Returns its arguments, and leaves its right result in clean.h5."""
    large = {"name": "a", "factory": "randn", "size": [dice.randint(600, 1200), 1000]}
    small = {"name": f"b{{0..{dice.randint(1, 30)}}}", "factory": "randint", "high": 9, "size": 999}
    field = {"name": "f", "factory": "gaussian_field", "size": [dice.randint(20, 70), 50, 41]}
    ones = {"name": "c", "factory": "ones", "size": 7}
    deck(large, small, field, ones, top=f"io.slab_size = {dice.choice([1 << 18, 100_000])}")
    job = f"run deck.toml --seed {dice.getrandbits(32)}"
    run(f"{job} -o clean.h5 --force --no-sync")
    return f"{job} --resume"


def faults_for(dice, blow, ranks):
    faults = {"delay": dice.randint(0, 80_000 * ranks), "rank": dice.randrange(ranks)}
    faults |= dice.choice([{}, {"stall": 300_000, "stall_every": 6}])
    error = dice.choice([errno.ENOSPC, errno.EDQUOT, errno.EIO])
    call = int(2 ** dice.uniform(0, 7))
    return faults | {
        "rank killed in a call": {"call": call, "kill": 1},
        "call fails": {"call": call, "errno": error},
        "disk fills": {"after": dice.randrange(4_000_000 // ranks), "errno": error},
    }.get(blow, {})


def wait_for_launcher(cluster, process):
    """Returns its messages."""
    try:
        return process.communicate(timeout=PATIENCE)[1]
    except subprocess.TimeoutExpired:
        # Open MPI 4's own processes can deadlock as they end, if a rank died while it connected.
        if cluster.count_running("kindling") or "PMIx_server_finalize" not in cluster.stacks():
            raise
    print("every rank ended, and the launcher hung in PMIx_server_finalize", flush=True)
    cluster.kill_jobs()
    return process.communicate()[1]


def attempt(dice, cluster, job, blow):
    """Runs the job under one blow, and returns its status once none of its processes is left."""
    hosts = dice.sample(HOSTS, dice.randint(1, 3))
    hosts += dice.choices(hosts, k=dice.randint(0, 1))
    job = job.replace("RANKS", str(len(hosts)))
    faults, layer = faults_for(dice, blow, len(hosts)), dice.choice(LAYERS)
    victims = HOSTS if blow == "all hosts killed" else [dice.choice(hosts)]
    moment = dice.uniform(0, 1.2)
    with open("attempts.log", "a") as log:
        print(job, blow, hosts, faults, layer, file=log)
    process = start(job, cluster.launcher(*hosts), faults, layer)
    if blow.endswith("killed"):
        # Before that, the launcher is all that there would be to try.
        deadline = time.monotonic() + PATIENCE
        while process.poll() is None and cluster.count_running("kindling") < len(hosts):
            assert time.monotonic() < deadline, "the ranks did not start"
            time.sleep(0.02)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(moment)
        cluster.kill_jobs(victims)
    messages = wait_for_launcher(cluster, process)
    deadline = time.monotonic() + PATIENCE
    while cluster.count_running("kindling"):
        assert time.monotonic() < deadline, "a rank was left waiting"
        time.sleep(0.02)
    cluster.kill_jobs()
    assert process.returncode not in (2, 75), messages
    if blow in ("call fails", "disk fills"):
        assert process.returncode in (0, 1), messages
    return process.returncode


def finish_one_job(dice, cluster, cached, tally):
    mode = dice.choice(list(MODES))
    layout = dice.choice(["", "", "--files 2", "--files node", "--files 5", "--grid 1xRANKS"])
    # MPI-IO's writes share pages, so on such hosts it can only report its failure.
    has_caches = mode not in ("mpiio", "collective") and dice.random() < 0.5
    job = f"{new_job(dice)} -o {cached if has_caches else '.'}/x.h5 {MODES[mode]} {layout}"
    for _ in range(100):
        if has_caches:
            cluster.forget_sizes(cached)
        blow = dice.choice(BLOWS)
        status = attempt(dice, cluster, job, blow)
        # A file under the final name is whole, whatever became of the job.
        if status == 0 or "x.h5" in files():
            assert contents("x.h5") == contents("clean.h5")
        if status == 0:
            tally[f"finished: {mode}"] += 1
            tally["finished with several files"] += "files" in layout
            tally["finished through separate caches"] += has_caches
            for path in Path().glob("x.*"):
                path.unlink()
            return
        tally[f"blows: {blow}"] += 1
        tally["blows"] += 1
    raise AssertionError("the job never finished")


def soak(seed, blows):
    folder = Path(tempfile.mkdtemp(prefix=f"soak-{seed}-"))
    (folder / "shared").mkdir()
    os.chdir(folder / "shared")
    dice, tally = random.Random(seed), Counter()
    with Cluster(folder) as cluster:
        cached = cluster.mount_with_caches(folder / "shared")
        while tally["blows"] < blows:
            try:
                finish_one_job(dice, cluster, cached, tally)
            except (AssertionError, subprocess.TimeoutExpired) as error:
                (folder / "stacks.txt").write_text(cluster.stacks())
                raise RuntimeError(f"seed {seed} failed; its files are in {folder}") from error
    shutil.rmtree(folder)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blows", type=int, default=2000, help="that end a run, in all")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4], help="one a cluster")
    options = parser.parse_args()
    os.environ.update(ENVIRONMENT)
    began, count = time.monotonic(), len(options.seeds)
    with ProcessPoolExecutor(count) as pool:
        tally = sum(pool.map(soak, options.seeds, [options.blows / count] * count), Counter())
    for what, times in sorted(tally.items()):
        print(f"{times:6} {what}")
    print(f"no hang and no wrong byte, in {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()
