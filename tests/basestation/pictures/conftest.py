import pytest

from basestation.pictures import Decoder


@pytest.fixture(scope="session")
def decoder():
    return Decoder(device="cpu")
