"""`plyforge networks`, against a mirror on loopback."""

import gzip
import json
import os
import shutil
import threading

import pytest
from mirror import G170, G170_PATH, install_random, mirror_in
from random_models import katago_file
from support import ROOT, data, katrain

import plyforge as pf
from plyforge.cli.commands.networks import Action, command
from plyforge.files import checksum
from plyforge.nets import catalog
from plyforge.nets.installed import (
    find_installed,
    human_style_networks,
    installed_networks,
    networks_folder,
    rated_networks,
)
from plyforge.nets.installing import DownloadError, download, install, remove


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    with mirror_in(tmp_path / "data", monkeypatch) as server:
        yield server


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PLYFORGE_DATA", str(tmp_path / "data"))


def listed(capsys):
    capsys.readouterr()
    command(as_json=True)
    return {row["name"]: row for row in map(json.loads, capsys.readouterr().out.splitlines())}


def files_kept():
    return sorted(path.name for path in networks_folder().rglob("*") if path.is_file())


def test_the_catalogue_agrees_with_the_files_that_we_have():
    files = {"g170": data(G170), "b10c384": katrain() / "models" / "b10c384h6nbttflrs.bin.gz"}
    files |= {f"maia-{n}": data(f"chess/networks/maia-{n}.pb.gz") for n in (1100, 1500, 1900)}
    for name, file in files.items():
        published = catalog.find_published(name)
        assert catalog.find_published(file.name) == published
        assert (published.size, published.sha256) == (file.stat().st_size, checksum(file))


@pytest.mark.parametrize(
    ("own_name", "elo"),
    [
        ("b10c384h6nbttflrs", 13_710),
        ("kata1-tf2-b10c384-s2941M-d5872M", 13_710),
        ("kata1-b28c512nbt-s8209287936-d4596492266", 14_160),
        ("g170e-b10c128-s1141046784-d204142634", 11_520),
        ("kata9x9-b18c384nbt-20231025", None),
        ("b6c96-s500000-d120000", None),
        ("b10c384h6nbttflrs-s500000-d120000", None),
        ("b7c96h3tfrs-test5-cnorm", None),
    ],
)
def test_ratings_are_known_only_for_the_main_run(own_name, elo):
    assert catalog.published_elo("go", own_name) == elo


def test_listing_downloads_nothing_and_getting_downloads_once(mirror, capsys):
    rows = listed(capsys)
    assert len(rows) == 12 and not any(row["installed"] for row in rows.values())
    assert all(row["size"] and row["licence"] and row["purpose"] for row in rows.values())
    assert mirror.asked == [] and not networks_folder().exists()

    for _ in range(2):
        command(Action.GET, ["g170"])
    assert "already installed" in capsys.readouterr().out
    assert mirror.asked == [G170_PATH]
    assert [listed(capsys)["g170"][key] for key in ("installed", "elo")] == [True, 9_960]

    find_installed("g170").path.write_bytes(bytes(rows["g170"]["size"]))
    command(Action.GET, ["g170"])
    assert find_installed("g170").path.read_bytes() == data(G170).read_bytes()

    command(Action.REMOVE, ["G170"])
    assert list(networks_folder().iterdir()) == []


def test_progress_is_told_and_can_stop_a_download(mirror):
    published, seen = catalog.find_published("g170"), []

    def interrupt(done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        download(published, interrupt)
    assert files_kept() == []
    mirror.files = {G170_PATH: "/moved", "/moved": mirror.files[G170_PATH]}
    download(published, seen.append)
    assert len(seen) > 10 and seen == sorted(seen) and seen[-1] == published.size


@pytest.mark.parametrize(
    ("change", "missing_bytes", "cause"),
    [
        (lambda good: None, 0, "answered 404"),
        (lambda good: good[:-1] + b"x", 0, "checksum is wrong"),
        (lambda good: b"<html>Sign in to this network</html>", 0, "checksum is wrong"),
        (lambda good: good * 2, 0, "longer than"),
        (lambda good: good[:1000], 1000, "received 1000 bytes, expected 2000"),
    ],
)
def test_a_bad_download_keeps_nothing(mirror, change, missing_bytes, cause):
    mirror.files[G170_PATH], mirror.missing_bytes = change(mirror.files[G170_PATH]), missing_bytes
    with pytest.raises(DownloadError, match=f"cannot download g170 from http://127.*{cause}"):
        command(Action.GET, ["g170"])
    assert files_kept() == []


def test_bad_requests_are_refused_before_any_download(mirror, monkeypatch):
    with pytest.raises(pf.OptionError, match="did you mean 'maia-1"):
        command(Action.GET, ["g170", "maia1500"])
    with pytest.raises(pf.OptionError, match="say which"):
        command(Action.GET)
    with pytest.raises(pf.OptionError, match="is not installed"):
        command(Action.REMOVE, ["../.."])
    monkeypatch.setenv("PLYFORGE_DATA", __file__)
    with pytest.raises(pf.InputError, match="cannot use the folder"):
        command(Action.GET, ["g170"])
    assert mirror.asked == [] and installed_networks() == []


def test_a_published_file_is_known_however_it_was_saved(tmp_path):
    unzipped = tmp_path / "my download (1).BIN"
    unzipped.write_bytes(gzip.decompress(data(G170).read_bytes()))
    assert install(unzipped).name == install(data(G170)).name == "g170"
    assert files_kept() == ["model.bin.gz", "network.json"] and unzipped.exists()
    maia = install(shutil.copy(data("chess/networks/maia-1500.pb.gz"), tmp_path / "weights"))
    assert human_style_networks("chess") == [maia] and rated_networks("chess") == []
    assert (maia.name, maia.rating) == ("maia-1500", 1500)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_a_network_can_come_through_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "piped")
    threading.Thread(target=pipe.write_bytes, args=[katago_file(8)], daemon=True).start()
    assert install(pipe).path.read_bytes() == katago_file(8)


def test_an_added_network_replaces_no_other_unasked(tmp_path):
    first, other = install_random(tmp_path, "mine"), tmp_path / "MINE.bin.gz"
    other.write_bytes(gzip.compress(katago_file(9)))
    with pytest.raises(pf.InputError, match="another network is installed as mine"):
        install(other)
    for name in "g170", "Shipped", "../out", "a,b", "":
        with pytest.raises(pf.OptionError, match="--name"):
            install(other, name)
    assert installed_networks() == [first]
    assert install(other, force=True).name == "mine"
    with pytest.raises(pf.OptionError, match="has been replaced"):
        find_installed(first.pin)
    assert files_kept() == ["model.bin.gz", "network.json"]


def test_only_a_network_is_installed_and_only_a_judge_is_rated(tmp_path):
    with pytest.raises(pf.InputError, match="is not a"):
        install(ROOT / "README.md")
    with pytest.raises(pf.OptionError, match="imitates people"):
        install_random(tmp_path, "human", elo=1, version=15, metadata=1)
    with pytest.raises(pf.OptionError, match="plays every board"):
        install(data("go/networks/leela-zero-0k.txt.gz"), elo=1)
    assert files_kept() == []
    install_random(tmp_path, "unrated")
    assert install_random(tmp_path, "human", version=15, metadata=1).is_human_style
    rated = install_random(tmp_path, "rated", elo=5)
    assert rated_networks("go") == [rated] == [install(rated.path, "rated")]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:30], "is damaged"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "upgrade plyforge"),
        (lambda text: text.replace('"elo": 5', '"elo": "5"'), "is damaged"),
        (lambda text: text.replace("model.bin", "../../../mine.bin"), "is damaged"),
        (lambda text: text.replace('"size": ', '"size": 1'), "model.bin is damaged"),
        (lambda text: text.replace("model.bin", "other.bin"), "is missing"),
    ],
)
def test_a_damaged_network_is_left_out_and_can_be_removed(tmp_path, caplog, change, cause):
    manifest = install_random(tmp_path, "mine", elo=5).path.with_name("network.json")
    manifest.write_text(change(manifest.read_text()))
    assert installed_networks() == [] and cause in caplog.text
    remove("mine")
    assert files_kept() == [] and (tmp_path / "mine.bin").exists()


def test_a_manifest_of_format_1_opens(tmp_path):
    (folder := networks_folder() / "g170").mkdir(parents=True)
    shutil.copy(ROOT / "tests" / "formats" / "v2" / "network.json", folder)
    shutil.copy(data(G170), folder / "model.bin.gz")
    [network] = rated_networks("go")
    assert (network.pin, network.elo) == ("g170@f5d32604", 9_960)
