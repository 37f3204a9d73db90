import argparse

import pytest

from node.commands import run
from node.config import load_config
from node.errors import SparsefieldError

GOOD = """id = "bed-1"
state = "state"
[broker]
url = "mqtt://127.0.0.1:1883"
[camera]
path = "pictures"
[camera.sensing]
bytes = 222
size = "128x96"
"""


@pytest.fixture
def load(tmp_path):
    def load(text, *options, mode=0o600):
        path = tmp_path / "node.toml"
        path.write_text(text)
        path.chmod(mode)
        parser = argparse.ArgumentParser()
        run.add_parser(parser.add_subparsers())
        return load_config(parser.parse_args(["run", "--config", str(path), *options]))

    return load


def test_options_override_the_file_and_paths_start_beside_it(load, tmp_path):
    config = load("\ufeff" + GOOD.replace("\n", "\r\n"), "--id", "bed-2", "--ratio", "10")
    camera = config.source_settings
    assert (config.node.id, config.node.state) == ("bed-2", tmp_path / "state")
    assert (camera.sensing.ratio, camera.sensing.size) == (10, (128, 96))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("bytes", "byts", r"node.toml: unknown key camera.sensing.byts: did you mean bytes\?"),
        ("[broker]", "[brokr]", "unknown key brokr"),
        ("222", '"many"', "camera.sensing.bytes must be a whole number"),
        ("222", "2", "bytes is 2, but must be from 24"),
        ("bed-1", "../bed", "node name '../bed'"),
        ("bed-1", "bed/#", "node name"),
        ("mqtt://", "http://", "write mqtt://HOST:PORT"),
        ("1883", "99999", "write mqtt://HOST:PORT"),
        ("mqtt://", "mqtt://me:hunter2@", "not in the url$"),
        ("127.0.0.1:1883", 'station.invalid"\nusername = "a"\npassword = "hunter2', "in the clear"),
        ('path = "pictures"', "", "camera.path is not set"),
        ('"state"', '"state', "not valid TOML"),
        ('"state"', "“state”", r"line 2, column 9\), where it has a left double quotation mark"),
        ("id = ", "id =\u00a0", "where it has a no-break space"),
        ('"state"', '""', "state is empty"),
        ("222", '"222"', "bytes must be a whole number, without quotes"),
    ],
)
def test_a_mistake_is_named_and_no_secret_repeated(load, old, new, message):
    with pytest.raises(SparsefieldError, match=message) as error:
        load(GOOD.replace(old, new))
    assert "hunter2" not in str(error.value)


def test_a_password_that_everyone_can_read_is_refused(load):
    text = GOOD.replace("[broker]", '[broker]\nusername = "a"\npassword = "hunter2"')
    assert "hunter2" not in repr(load(text))
    with pytest.raises(SparsefieldError, match="chmod"):
        load(text, mode=0o644)
