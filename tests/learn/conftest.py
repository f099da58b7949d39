import pytest


@pytest.fixture(autouse=True, scope="module")
def no_plots():
    """Each training call would spend a second on its `progress.png`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("plyforge.learn.loop.plot", lambda *_, **__: None)
        yield
