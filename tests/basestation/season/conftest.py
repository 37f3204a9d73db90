import pytest

from tests.basestation.season.rig import Rig


@pytest.fixture
def rig(tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        rig = Rig(tmp_path, patch)
        yield rig
        rig.stop()
