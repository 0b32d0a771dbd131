"""One MPI job on several hosts. Status 0 must mean that every byte is in the one file."""

import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import pytest
from cluster import HOSTS, Cluster, NotPermittedError
from driver import (
    contents,
    deck,
    files,
    has_progress,
    io_layers,
    kill,
    refusal,
    report,
    run,
    start,
    wait_until,
)

LAYERS = io_layers()
JOB = "randint 6000 5000 --high 256 --dtype uint8"


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    try:
        with Cluster(tmp_path_factory.mktemp("cluster")) as made:
            yield made
    except NotPermittedError as reason:
        pytest.skip(str(reason))


@pytest.fixture
def cluster(hosts):
    yield hosts
    hosts.kill_jobs()
    for host in HOSTS:
        for file in hosts.disk_of(host).iterdir():
            file.unlink()


def on_disk(cluster, host):
    return {file.name: file.read_bytes() for file in cluster.disk_of(host).iterdir()}


def test_the_hosts_are_apart(cluster):
    facts = "echo $(hostname) $(readlink /proc/self/ns/net /proc/self/ns/mnt)"
    lines = subprocess.check_output([*cluster.launcher(*HOSTS), "sh", "-c", facts], text=True)
    assert set(HOSTS) < set(lines.split()) and len(set(lines.split())) == 9


def test_the_report_counts_the_hosts(cluster):
    found = report("randn 1000 --discard", ranks=cluster.launcher(*HOSTS, HOSTS[0]))
    assert (found["nodes"], found["ranks"], found["ranks_per_node"]) == (3, 4, 2)


@pytest.mark.parametrize(
    ("layer", "flags"), [*((layer, "") for layer in LAYERS), (next(iter(LAYERS)), "--compress")]
)
def test_a_job_in_a_shared_folder_is_killed_resumed_on_other_hosts_and_verified(
    cluster, layer, flags
):
    job = f"{JOB} -o x.h5 {flags}"
    first = start(job, cluster.launcher("host1", "host2"), {"delay": 150_000}, LAYERS[layer])
    wait_until(lambda: has_progress("x.h5"))
    cluster.kill_jobs()
    kill(first)
    assert files() == ["x.h5.journal", "x.h5.partial"]
    others = cluster.launcher("host3", "host2", "host1")
    facts = report(f"{job} --resume", ranks=others, env=LAYERS[layer])
    assert facts["ranks"] == 3 and facts["resumed_bytes"] > 0 and facts["generated_bytes"] > 0
    assert "1 regenerated" in run("verify x.h5", ranks=cluster.launcher(*HOSTS)).stdout
    run(f"{JOB} -o clean.h5")
    assert contents("x.h5") == contents("clean.h5")
    assert flags or Path("x.h5").read_bytes() == Path("clean.h5").read_bytes()


def test_a_node_local_folder_is_refused_and_left_empty(cluster):
    message = refusal(f"{JOB} -o {cluster.local}/x.h5", status=1, ranks=cluster.launcher(*HOSTS))
    assert "rank 1 does not see the file" in message
    assert [on_disk(cluster, host) for host in HOSTS] == [{}] * 3
    run(f"{JOB} -o {cluster.local}/x.h5", ranks=cluster.launcher("host2", "host2"))
    assert list(on_disk(cluster, "host2")) == ["x.h5"]


@pytest.mark.parametrize("flags", ["", "--compress"])
@pytest.mark.parametrize("again", ["--force", "--resume"])
def test_a_stopped_job_that_each_host_has_a_copy_of_is_refused(cluster, again, flags):
    job = f"{JOB} -o {cluster.local}/x.h5 {flags}"
    run(f"{JOB} -o x.h5 {flags} --time-limit 0s", status=75, ranks=cluster.launcher("host1"))
    for host in HOSTS:
        for name in files():
            shutil.copy2(name, cluster.disk_of(host))
    before = on_disk(cluster, "host2")
    ranks = cluster.launcher("host1", "host1", "host2")
    assert "rank 2 does not see the file" in refusal(f"{job} {again}", status=1, ranks=ranks)
    assert on_disk(cluster, "host2") == before
    assert on_disk(cluster, "host1") == (before if again == "--resume" else {})


@pytest.mark.parametrize("reading", ["verify", "inspect"])
def test_readers_take_exact_copies_and_refuse_different_files(cluster, reading):
    run("randn 300000 -o x.h5")
    for host in HOSTS:
        shutil.copy2("x.h5", cluster.disk_of(host))
    job = f"{reading} {cluster.local}/x.h5"
    ranks = cluster.launcher(*HOSTS)
    assert "tensor" in run(job, ranks=ranks).stdout
    # The third host would not itself read this part.
    changed = cluster.disk_of("host3") / "x.h5"
    with h5py.File(changed, "r+") as file:
        file["tensor"][100] = 0
    shutil.copystat("x.h5", changed)
    assert "different files" in refusal(job, ranks=ranks)
    changed.unlink()
    assert "rank 2: " in refusal(job, ranks=ranks)


@pytest.fixture
def cached(cluster, tmp_path):
    """This test's folder, as hosts with caches of their own see it."""
    try:
        return cluster.mount_with_caches(tmp_path)
    except NotPermittedError as reason:
        pytest.skip(str(reason))


def test_hosts_with_caches_of_their_own_undo_each_others_parts_of_a_page(cluster, cached):
    Path("page").write_bytes(bytes(4096))
    script = "import os, sys; f = os.open(sys.argv[1], os.O_RDWR); os.pwrite(f, b'x', int(sys.argv[2])); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [
        subprocess.Popen(
            [*cluster.inside(host), sys.executable, "-c", script, cached / "page", str(n)], **pipes
        )
        for n, host in enumerate(HOSTS[:2])
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.communicate(b"\n")
    assert Path("page").read_bytes().count(b"x") == 1


@pytest.mark.parametrize(
    "flags", ["", "--no-sync", "--grid 1x3", "--compress", "--files 2", "--files node"]
)
def test_hosts_with_caches_of_their_own_lose_no_byte(cluster, cached, flags):
    deck(
        {"name": "a", "factory": "randn", "size": [300, 300]},
        {"name": "b{0..40}", "factory": "rand", "size": [9, 99]},
        {"name": "c", "factory": "gaussian_field", "size": [70, 50, 30]},
        top="io.slab_size = 9000",
    )
    found = report(f"run deck.toml -o {cached}/x.h5 {flags}", ranks=cluster.launcher(*HOSTS))
    assert found["file_system"].startswith("fuse")
    assert found["io"]["files"] == {"--files 2": 2, "--files node": 3}.get(flags, 1)
    run("run deck.toml -o clean.h5")
    assert contents("x.h5") == contents("clean.h5")
    run("verify x.h5")


def test_mpi_io_on_such_hosts_gives_the_right_file_or_an_error(cluster, cached):
    job = start(f"randn 300 300 -o {cached}/x.h5 --method mpiio", cluster.launcher(*HOSTS))
    messages = job.communicate()[1]
    if job.returncode == 0:
        run("verify x.h5")
    else:
        assert "caches may undo" in messages and "x.h5" not in files()
