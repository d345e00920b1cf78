import pytest

from tests.web.operations.servers import Server, variables


@pytest.fixture
def serve(transactional_db, tmp_path):
    """``serve()`` starts ``casebayes serve`` on loopback, and the test's end kills it."""
    started = []

    def start(first="", options=("--processes", 1), **more):
        started.append(Server(variables(tmp_path / "home", **more), first, options))
        return started[-1]

    yield start
    for server in started:
        server.kill()
