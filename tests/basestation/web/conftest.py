import pytest

from tests.basestation.web.sites import A_DAY, DAYS, Site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as running:
        running.photograph(DAYS * A_DAY)
        running.read_soil()
        yield running
        assert "trying again" not in running.log.read_text()
