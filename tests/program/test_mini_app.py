"""The verdict, the figure of merit and the report."""

import datetime
import re
import statistics
import tomllib
from pathlib import Path

import h5py
import pytest
from driver import ROOT, deck, digests, files, refusal, report, run

X = {"name": "x", "factory": "randn", "size": [300, 1000]}
Y = {"name": "y{0..1}", "factory": "rand", "size": [5]}
WRONG = "0123456789abcdef"
DECKS = sorted((ROOT / "inputs").glob("*.toml"))


def verdict(arguments, **options):
    return run(arguments, **options).stdout.splitlines()[-1]


@pytest.fixture
def known():
    """A deck that states its digests."""
    found = report(f"run {deck(X, Y)} --discard")
    x, *y = (tensor["digest"] for tensor in found["tensors"])
    deck(X | {"digest": x}, Y | {"digest": y}, top=f'digest = "{found["digest"]}"')
    return found


@pytest.mark.parametrize("path", DECKS, ids=lambda path: path.stem)
def test_every_deck_states_its_digest(path):
    assert re.fullmatch("[0-9a-f]{16}", tomllib.loads(path.read_text())["digest"])


def test_the_quickstart_deck_passes():
    assert verdict(["run", ROOT / "inputs/quickstart.toml", "--discard"]).startswith(
        "verdict: passed"
    )


def test_the_digest_of_a_job_is_as_the_manual_gives_it(known):
    def term(tensor):
        z = 0xCBF29CE484222325
        for byte in tensor["name"].encode():
            z = (z ^ byte) * 0x100000001B3 % 2**64
        z ^= int(tensor["digest"], 16)
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    assert int(known["digest"], 16) == sum(map(term, known["tensors"])) % 2**64


@pytest.mark.parametrize(
    "flags", ["--discard", "-o x.h5 --compress", "--discard --seed 0 --set io.slab_size=4KiB"]
)
def test_the_expected_digests_pass(known, flags):
    assert (
        verdict(f"run deck.toml {flags}", ranks=2)
        == "verdict: passed, with the expected digests for 3 of 3 tensors"
    )


@pytest.mark.parametrize("flags", ["--discard", "-o x.h5"])
def test_another_digest_fails_and_is_named(flags):
    result = run(f"run {deck(X | {'digest': WRONG}, Y)} {flags}", ranks=2, status=1)
    assert result.stdout.splitlines()[-1].startswith("verdict: failed")
    assert re.search(f"MISMATCH in 'x'.*{WRONG}", result.stderr) and Path("x.h5").exists() == (
        "-o" in flags
    )
    again = f"run deck.toml {flags} -q {'--resume' * ('-o' in flags)}"
    assert report(again, status=1)["verdict"] == "failed"


@pytest.mark.parametrize(
    "flags",
    ["--seed 1", "--seed random", "--engine mt19937", "--as-rank 0/2"],
)
def test_other_values_are_not_checked(known, flags):
    assert "nothing was checked" in verdict(f"run deck.toml --discard {flags}")


def test_a_digest_on_the_command_line_is_checked_whatever_the_values(known):
    other = report("run deck.toml --discard --seed 1")["digest"]
    assert "passed" in verdict(f"run deck.toml --discard --seed 1 --set digest={other}")
    assert "failed" in verdict(f"run deck.toml --discard --seed 2 --set digest={other}", status=1)


def test_digests_are_no_part_of_a_job_or_its_file(known):
    run(f"run {deck(X, Y, path='bare.toml')} -o bare.h5")
    run("run bare.toml -o x.h5 --time-limit 0s", status=75)
    assert "passed" in verdict("run deck.toml -o x.h5 --resume")
    assert Path("x.h5").read_bytes() == Path("bare.h5").read_bytes()


@pytest.mark.parametrize(
    ("digest", "cause"), [("123", "16 hex"), (1234, "16 hex"), ([WRONG], "needs 2")]
)
def test_a_malformed_digest_is_refused_with_its_line(digest, cause):
    assert re.search(
        f"deck.toml:6.*{cause}", refusal(f"run {deck(Y | {'digest': digest})} --discard")
    )


@pytest.mark.parametrize(
    ("flags", "kind"),
    [
        ("--discard", "generated"),
        ("-o x.h5 --no-sync", "written"),
        ("-o x.h5", "written and synced"),
    ],
)
def test_repeats_give_the_spread_of_one_figure(flags, kind):
    job = f"run {deck(X)} {flags} --repeat 3"
    figure = report(job, ranks=2)["figure_of_merit"]
    rates = [1_200_000 / each["job_seconds"] for each in figure["runs"]]
    expected = min(rates), statistics.mean(rates), max(rates), statistics.stdev(rates)
    assert [figure[key] for key in ["min", "bytes_per_second", "max", "std"]] == pytest.approx(
        expected
    )
    assert (len(rates), figure["kind"]) == (3, kind) and not {"x.h5.partial", "x.h5.journal"} & set(
        files()
    )
    assert re.fullmatch(
        rf"figure of merit: \S+ GiB/s {kind}, the mean of 3 runs \(least .*\)",
        verdict(f"{job} {'--force' * ('-o' in flags)}"),
    )


def test_repeats_replace_no_file_unasked():
    Path("x.h5").write_text("mine")
    assert "--force" in refusal("ones 3 -o x.h5 --repeat 2") and Path("x.h5").read_text() == "mine"
    assert "--resume" in refusal("ones 3 -o y.h5 --repeat 2 --resume")
    assert "--repeat" in refusal("ones 3 -o y.h5 --repeat 0")


@pytest.mark.parametrize(
    "flags", ["--discard", "-o x.h5", "-o x.h5 --compress", "-o x.h5 --set io.collective=true"]
)
def test_the_phases_add_up_to_the_job(flags):
    found = report(f"run {deck(X, Y)} {flags}", ranks=3)
    seconds = {name: phase["seconds"] for name, phase in found["phases"].items()}
    assert sum(each["mean"] for each in seconds.values()) == pytest.approx(
        found["job_seconds"], rel=1e-3
    )
    assert all(each["min"] >= 0 for each in seconds.values())
    assert flags == "--discard" or all(
        seconds[name]["max"] > 0 for name in ["create", "metadata", "close"]
    )


def test_a_slow_disk_shows_in_the_phase_that_waits_for_it():
    phases = report("randn 1000 1000 -o x.h5", faults={"sync": 200_000})["phases"]
    assert phases["sync"]["seconds"]["mean"] > 0.2 > phases["wait"]["seconds"]["mean"]


def test_setting_one_tensor_leaves_the_others_checked(known):
    changed = "run deck.toml --discard --set tensor.x.size=[3]"
    assert verdict(changed).endswith("passed, with the expected digests for 2 of 3 tensors")
    assert report(changed)["checked_tensors"] == 2
    deck(X, Y | {"digest": [WRONG, WRONG]})
    assert verdict(changed, status=1).startswith("verdict: failed")


def test_a_quiet_job_prints_its_verdict_alone(known):
    assert re.fullmatch("verdict: passed.*\n", run("run deck.toml --discard -q").stdout)


def test_a_verdict_says_what_rests_on_an_earlier_run(known):
    job = "run deck.toml -o x.h5 --resume --set io.slab_size=64KiB"
    run(f"{job} --time-limit 0s", status=75)
    assert re.search("passed, .* rest on an earlier run", verdict(job))
    with h5py.File("x.h5", "r+") as file:
        file["x"][...] = 0
    assert "nothing was checked, since an earlier run" in verdict(job)
    assert report(job)["verdict"] == "unchecked"


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_failed_verdict_leaves_the_good_file_and_keeps_the_new_one(known, ranks):
    run("run deck.toml -o x.h5 --xdmf")
    good = Path("x.h5").read_bytes(), Path("x.xdmf").read_bytes()
    failing = f"run deck.toml -o x.h5 --force --xdmf --set digest={WRONG} --set tensor.x.size=[3]"
    for name in ["x.failed.h5", "x.failed-2.h5"]:
        assert verdict(failing, status=1, ranks=ranks).endswith(f"the new file is {name}")
        with h5py.File(name) as file:
            assert file["x"].shape == (3,)
    assert (Path("x.h5").read_bytes(), Path("x.xdmf").read_bytes()) == good


def test_settings_that_would_not_be_used_are_refused():
    job = f"run {deck(X)} -o x.h5"
    assert "suits no tensor" in refusal(f"{job} --set io.chunks=[2,2,2]")
    assert files() == ["deck.toml"]
    run(f"{job} --set io.chunks=[10,100] --set io.slab_size=64KiB --time-limit 0s", status=75)
    assert "in chunks of [10, 100]" in refusal(f"{job} --resume --set io.chunks=[20,100]")
    used = report(f"{job} --resume --set io.slab_size=1MiB")["io"]
    assert used["chunks"] == [10, 100] and used["slab_size"] <= 65536


def test_the_report_tells_the_circumstances():
    found = report(f"run {deck(X)} -o x.h5 --compress --set io.hints.cb_nodes=2", ranks=3)
    assert (found["nodes"], found["ranks_per_node"]) == (1, 3) and "--compress" in found[
        "command_line"
    ]
    age = datetime.datetime.now(datetime.UTC) - datetime.datetime.fromisoformat(found["date"])
    assert abs(age.total_seconds()) < 120
    assert found["io"]["compression"] > 0 and found["io"]["hints"]["cb_nodes"] == "2"
    about = run("info").stdout
    assert all(
        text in about for text in [found["compiler"].split()[-1], *found["libraries"].values()]
    )
    manual = (ROOT / "docs/mini-app.md").read_text()
    assert [key for key in found | report("verify x.h5") if f"`{key}`" not in manual] == []


@pytest.mark.parametrize("engine", ["xorshift64", "xorshift64-pool"])
def test_verify_is_a_timed_read_on_any_rank(engine):
    assert digests(f"randn 3000 1000 --engine {engine} -o x.h5", ranks=3)
    reading = "verify x.h5 --shift 1 --drop-cache --repeat 2"
    found = report(reading, ranks=3)
    assert (found["verdict"], found["read_bytes"], found["figure_of_merit"]["kind"]) == (
        "passed",
        12_000_000,
        "read" if "pool" in engine else "read and regenerated",
    )
    assert sum(phase["seconds"]["mean"] for phase in found["phases"].values()) == pytest.approx(
        found["job_seconds"], rel=1e-3
    )
    with h5py.File("x.h5", "r+") as file:
        file["tensor"][2999, 999] = 9
    assert report(reading, ranks=3, status=1)["tensors"][0]["fault"]


def test_a_dry_run_folds_ranges():
    text = run(
        f"run {deck({'name': 'l{0..799}', 'factory': 'randn', 'size': [256]})} --dry-run"
    ).stdout
    assert re.search(r"l\{0\.\.799\} .* 800 x 1.00 KiB", text) and len(text.splitlines()) < 12


def test_the_portable_kernels_write_the_same_file_as_the_tuned_ones():
    deck(
        X,
        {"name": "steps", "factory": "linspace", "start": 0, "end": 1, "steps": 70_000},
        {"name": "order", "factory": "randperm", "n": 70_000},
        {"name": "field", "factory": "gaussian_field", "size": [40, 50], "len_scale": 3},
    )
    for kernels, other in [("portable", "tuned"), ("tuned", "portable")]:
        assert report(f"run deck.toml -o {kernels}.h5 --kernels {kernels}")["kernels"] == kernels
        assert report(f"verify {kernels}.h5 --kernels {other}")["kernels"] == other
    assert Path("portable.h5").read_bytes() == Path("tuned.h5").read_bytes()
    assert report("run deck.toml --discard")["kernels"] == "tuned"
    assert "portable" in refusal("run deck.toml --discard --kernels portible")
