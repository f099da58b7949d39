import pytest

torch = pytest.importorskip("torch")

from plyforge.learn.network.devices import memory_format  # noqa: E402


def test_only_mps_keeps_the_contiguous_layout():
    layouts = [memory_format(torch.device(name)) for name in ("mps", "cpu", "cuda:1")]
    assert layouts == [torch.contiguous_format, torch.channels_last, torch.channels_last]
