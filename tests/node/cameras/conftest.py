import pytest
from PIL import Image

from node.cameras import deadline, live


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(live, "PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(deadline, "GRACE_SECONDS", 0.5)


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def photo(tmp_path):
    """16:9; its left quarter is leaf, and the rest soil."""
    image = Image.new("RGB", (640, 360), (110, 80, 60))
    image.paste((40, 160, 50), (0, 0, 160, 360))
    image.save(path := tmp_path / "a photo.jpg", quality=95)
    return path
