import socket

import pytest

from basestation.support.children import free_ports


def test_a_free_port_is_given_to_nobody_else_before_its_server_starts():
    ours = set(free_ports(100))
    for _ in range(2000):
        with socket.create_server(("127.0.0.1", 0)) as other:
            assert other.getsockname()[1] not in ours


def test_a_free_port_refuses_callers_except_while_its_server_runs():
    address = "127.0.0.1", *free_ports(1)
    for _ in range(2):
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(address)
        with socket.create_server(address):
            socket.create_connection(address).close()
