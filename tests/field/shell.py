"""Running programs, and keeping them in a network of their own."""

import contextlib
import ctypes
import secrets
import subprocess
from pathlib import Path


def run(*line, status=0, **options):
    """Returns what it printed. `status` None takes any."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    done = subprocess.run(list(map(str, line)), **options)
    assert status in (None, done.returncode), f"{line}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@contextlib.contextmanager
def namespace():
    """The name of a new network namespace, which has nothing but a loopback address."""
    name = f"sparsefield-{secrets.token_hex(4)}"
    run("ip", "netns", "add", name)
    try:
        run("ip", "-n", name, "link", "set", "lo", "up")
        yield name
    finally:
        run("ip", "netns", "delete", name)


@contextlib.contextmanager
def entered(name):
    """This thread, and all that it starts meanwhile, has only that namespace's network."""

    def enter(file):
        if ctypes.CDLL(None, use_errno=True).setns(file.fileno(), 0):
            raise OSError(ctypes.get_errno(), f"cannot enter {file.name}")

    with Path("/proc/thread-self/ns/net").open() as own, Path("/run/netns", name).open() as other:
        enter(other)
        try:
            yield
        finally:
            enter(own)


def join(addresses):
    """A cable between two namespaces. `addresses` gives each its own."""
    one, other = addresses
    run("ip", "-n", one, "link", "add", "lan", "type", "veth", "peer", "lan", "netns", other)
    for name, address in addresses.items():
        run("ip", "-n", name, "address", "add", f"{address}/24", "dev", "lan")
        run("ip", "-n", name, "link", "set", "lan", "up")
