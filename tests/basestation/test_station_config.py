import pytest

from basestation.config import load_config
from basestation.kinds import pictures
from node.errors import SparsefieldError


@pytest.fixture
def load(tmp_path):
    def load(text, overrides=None, mode=0o600):
        path = tmp_path / "station.toml"
        path.write_text(text)
        path.chmod(mode)
        return load_config(path, overrides)

    return load


def test_by_default_it_is_on_loopback_and_deletes_nothing():
    station = load_config(None).station
    assert (station.http.host, station.broker.url) == ("127.0.0.1", None)
    assert (station.retention.days, station.retention.megabytes) == (None, None)


def test_a_nodes_table_overrides_the_options_which_override_the_file(load, tmp_path):
    text = '[pictures]\nmodel = "."\nmethod = "auto"\n[nodes.a.pictures]\nmethod = "auto"'
    config = load(text, {"pictures": {"method": "engecs"}})
    own, other = (config.settings_for(node, pictures.KIND) for node in "ab")
    assert (own.method, own.model, other.method) == ("auto", tmp_path, "engecs")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[retension]", "unknown key retension: did you mean retention"),
        ("[nodes.a.pictures]\nmetod = 1", "unknown key nodes.a.pictures.metod"),
        ('[nodes.a]\nmethod = "auto"', "unknown key nodes.a.method"),
        ('[pictures]\nmethod = "best"', "pictures.method must be one of auto, engecs"),
        ('[pictures]\nmodel = "nowhere"', "nowhere: no such folder"),
        ('[http]\nhost = "0.0.0.0"', "opens the page to a network: set password"),
        ('[http]\nhost = ""', "set password"),
        ('[http]\npassword = ""', "at least 8 characters"),
        ("[retention]\ndays = 0", "days is 0.0, but must be at least"),
        ("[retention]\ndays = nan", "retention.days must be a number"),
        ("workers = true", "workers must be a whole number"),
        ("http = 3", r"http must be a table"),
        ("a = " + "[" * 5000, "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(SparsefieldError, match=f"station.toml: .*{message}"):
        load(text)


def test_a_password_that_everyone_can_read_is_refused(load):
    with pytest.raises(SparsefieldError, match="every user can read it"):
        load('[http]\npassword = "long enough"', mode=0o644)
