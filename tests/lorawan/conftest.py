import functools

import pytest

from tests.lorawan.board import Board, Clock
from tests.lorawan.modem import Modem


@pytest.fixture
def board(tmp_path, monkeypatch):
    return functools.partial(Board, tmp_path, Clock(monkeypatch))


@pytest.fixture
def modem(tmp_path):
    modem = Modem(tmp_path / "modem", echo=True)
    yield modem
    modem.unplug()
