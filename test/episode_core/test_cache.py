import os
import subprocess
import sys

import pytest

from episode_core.cache import cached_folder
from episode_core.errors import BadInput

FILLER = """
import os, signal, sys, time
from episode_core.cache import cached_folder
def fill(folder):
    print("filled", flush=True)
    (folder / "a").write_text("half")
    if sys.argv[1] == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(0.5)
    (folder / "a").write_text("whole")
print((cached_folder("key", fill) / "a").read_text())
"""


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("SPLAT_SIM_CACHE", str(tmp_path))
    return tmp_path


def fill(folder):
    (folder / "a").write_bytes(b"x" * 1000)


def start(how):
    return subprocess.Popen([sys.executable, "-c", FILLER, how], stdout=subprocess.PIPE, text=True)


def test_an_entry_is_filled_once_whatever_its_key(root):
    entry = cached_folder("../a.b/c", fill)
    assert entry.parent.parent == root
    assert cached_folder("../a.b/c", pytest.fail) == entry
    assert cached_folder("../a.b/C", fill) != entry


def test_concurrent_runs_share_one_fill():
    words = [
        word for run in [start("live") for _ in range(3)] for word in run.communicate()[0].split()
    ]
    assert sorted(words) == ["filled", "whole", "whole", "whole"]


def test_a_killed_or_failed_fill_leaves_nothing(root):
    start("die").communicate()
    with pytest.raises(ZeroDivisionError):
        cached_folder("other", lambda folder: 1 / 0)
    entry = cached_folder("key", fill)
    assert (entry / "a").read_bytes() == b"x" * 1000
    assert list(entry.parent.iterdir()) == [entry]


def test_what_a_killed_fill_left_goes_with_the_next_new_entry():
    start("die").communicate()
    entry = cached_folder("other", fill)
    assert list(entry.parent.iterdir()) == [entry]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a", b"y" * 1000),
        ("a", b"x"),
        ("a", None),
        (".manifest.json", b"[1"),
        (".manifest.json", b"7"),
    ],
    ids=["changed", "cut", "gone", "cut manifest", "odd manifest"],
)
def test_a_damaged_entry_is_rebuilt(name, content):
    path = cached_folder("key", fill) / name
    path.unlink()
    if content:
        path.write_bytes(content)
    assert (cached_folder("key", fill) / "a").read_bytes() == b"x" * 1000
    cached_folder("key", pytest.fail)


def test_the_least_recently_used_go_and_nothing_of_the_users(root, monkeypatch):
    (root / "mine").mkdir()
    entries = [cached_folder(key, fill) for key in "abc"]
    for age, entry in enumerate(entries, start=1):
        os.utime(entry / ".manifest.json", (age, age))
    cached_folder("a", pytest.fail)
    monkeypatch.setenv("SPLAT_SIM_CACHE_GB", "0.0000035")
    cached_folder("d", fill)
    assert [entry.exists() for entry in entries] == [True, False, True]
    assert (root / "mine").is_dir()


def test_an_entry_over_the_limit_is_still_handed_out(monkeypatch):
    monkeypatch.setenv("SPLAT_SIM_CACHE_GB", "0")
    assert (cached_folder("key", fill) / "a").exists()


@pytest.mark.parametrize("name", ["SPLAT_SIM_CACHE", "SPLAT_SIM_CACHE_GB"])
def test_a_bad_setting_is_named(root, monkeypatch, name):
    (root / "file").touch()
    monkeypatch.setenv(name, str(root / "file"))
    with pytest.raises(BadInput, match=name):
        cached_folder("key", fill)
