"""Outputs that are links, long, private, or beside something that is no file."""

import os
import stat
from pathlib import Path

import h5py
import pytest
from driver import deck, files, io_layers, mounting, refusal, report, run

LAYERS = io_layers()


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_link_is_written_through_dangling_or_not(ranks):
    os.makedirs("home")
    os.makedirs("scratch")
    os.symlink("../scratch/real.h5", "home/step.h5")
    os.symlink("home/step.h5", "link.h5")
    run("ones 3 -o link.h5", ranks=ranks)
    os.chmod("scratch/real.h5", 0o400)
    assert "--force" in refusal("randn 9999 -o link.h5")
    run("randn 999999 -o link.h5 --seed random --force --time-limit 0s", ranks=ranks, status=75)
    assert mode_of("scratch/real.h5.partial") == 0o600
    assert (
        report("randn 999999 -o link.h5 --seed random --resume", ranks=ranks)["resumed_bytes"] > 0
    )
    assert os.path.islink("link.h5") and os.listdir("scratch") == ["real.h5"]
    assert mode_of("scratch/real.h5") == 0o400
    assert "1 regenerated" in run("verify scratch/real.h5").stdout


def test_links_that_lead_nowhere_good_are_refused():
    os.symlink("loop.h5", "loop.h5")
    assert "symbolic links" in refusal("ones 3 -o loop.h5 --force")
    os.symlink("new.h5", "link.h5")
    assert "would overwrite" in refusal("ones 3 -o link.h5 --report new.h5")


def test_a_replaced_file_or_report_keeps_its_mode():
    for name in ["x.h5", "report.json"]:
        Path(name).touch(0o600)
    report("ones 3 -o x.h5 --force")
    assert mode_of("x.h5") == mode_of("report.json") == 0o600


MAKERS = {"FIFO": os.mkfifo, "folder": os.mkdir, "link": lambda name: os.symlink("precious", name)}


@pytest.mark.parametrize("flag", ["", "--force", "--resume --seed random"])
@pytest.mark.parametrize("kind", MAKERS)
@pytest.mark.parametrize("name", ["x.h5.partial", "x.h5.journal"])
def test_what_is_no_regular_file_under_a_jobs_own_names_is_refused(name, kind, flag):
    Path("precious").write_text("kept")
    MAKERS[kind](name)
    assert f"{name}: is in the way" in refusal(f"randn 9 -o x.h5 {flag}")
    assert files() == ["precious", name] and Path("precious").read_text() == "kept"


def test_a_hard_link_as_the_journal_is_not_written_through():
    Path("precious").write_text("kept")
    os.link("precious", "x.h5.journal")
    assert "link to another file" in refusal("randn 9 -o x.h5 --force")
    assert Path("precious").read_text() == "kept"


def test_a_finished_file_in_a_read_only_folder_is_complete():
    os.mkdir("disk")
    run("randn 9 -o disk/x.h5")
    read_only = mounting("-o bind,ro disk disk")
    assert (
        "already complete" in run("randn 9 -o disk/x.h5 --resume", ranks=2, prefix=read_only).stdout
    )
    assert "other tensors" in refusal("randn 8 -o disk/x.h5 --resume", prefix=read_only)
    assert "Read-only" in refusal("randn 9 -o disk/x.h5 --force", status=1, prefix=read_only)


@pytest.mark.parametrize("layer", LAYERS)
def test_long_paths_work_with_the_components_that_an_application_would_have(layer):
    folder = Path(*["d" * 200] * 4)
    folder.mkdir(parents=True)
    deck({"name": "x", "factory": "randn", "size": 999})
    env = LAYERS[layer] | {"OMPI_MCA_sharedfp": "lockedfile,sm,individual"}
    run(f"run deck.toml -o {'x' * 244}.h5 --method mpiio", ranks=2, env=env)
    run(f"run deck.toml -o {folder}/x.h5 --set io.hints.striping_factor=2", ranks=2, env=env)
    assert (folder / "x.h5").read_bytes() == Path(f"{'x' * 244}.h5").read_bytes()
    assert "File name too long" in refusal(f"ones 3 -o {'y' * 250}", status=1)


def test_a_stored_deck_is_read_however_long():
    deck({"name": "n" * 900 + "{1..9500}", "factory": "randn", "size": 1})
    made = report("run deck.toml -o x.h5 --no-sync")["tensors"]
    with h5py.File("x.h5") as file:
        assert Path("own.toml").write_text(file.attrs["deck"]) > 2**24
    assert report("run own.toml --discard")["tensors"] == made


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("mesh.xdmf", "xdmf mesh.h5"),
        ("new.xdmf", "randn 4 5 -o new.h5 --xdmf"),
        ("notes.toml", "randn 4 5 --discard --report notes.toml"),
        ("notes.json", "verify mesh.h5 --report notes.json"),
        ("logo.svg", "inspect mesh.h5 --plot logo.svg"),
    ],
)
def test_only_our_own_side_file_is_replaced_without_force(name, command):
    run("randn 4 5 -o mesh.h5")
    foreign = '<?xml version="1.0"?>\n<Xdmf Version="3.0"/>\n'
    Path(name).write_text(foreign)
    assert "--force" in refusal(command)
    assert Path(name).read_text() == foreign and set(files()) == {"mesh.h5", name}
    run(f"{command} --force")
    assert Path(name).read_text() != foreign
    Path("new.h5").unlink(missing_ok=True)
    run(command)


def test_a_sidecar_of_another_file_or_with_a_users_edit_is_not_ours():
    run("randn 4 5 -o x.h5 --xdmf")
    run("randn 4 5 -o x.hdf5")
    assert "--force" in refusal("xdmf x.hdf5")
    edited = Path("x.xdmf").read_text().replace("  </Domain>", '<Time Value="3"/>\n  </Domain>')
    Path("x.xdmf").write_text(edited)
    assert "--force" in refusal("xdmf x.h5")
    run("randn 9 -o x.h5 --force")
    assert Path("x.xdmf").read_text() == edited


def test_a_replaced_file_leaves_no_stale_sidecar():
    run("randn 4 5 -o x.h5 --xdmf")
    run("randn 9 9 9 -o x.h5 --force")
    assert files() == ["x.h5"]
