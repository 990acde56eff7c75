import pytest
from system.cluster import Cluster


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """The logs of its processes stay in pytest's temporary folder."""
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.start()
        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("AWS_SESSION_TOKEN", raising=False)
            for name, value in cluster.credentials.items():
                patch.setenv(name, value)
            yield cluster
    finally:
        cluster.stop()
