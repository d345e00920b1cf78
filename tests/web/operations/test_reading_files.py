import sys

import pytest

from casebayes.web.casework.attachments.models import AttachmentText
from casebayes.web.casework.attachments.services import attach
from casebayes.web.casework.attachments.tasks import read_attachments
from casebayes.web.casework.search.query import search
from tests.web import sample_files
from tests.web.operations.servers import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def test_a_server_that_is_killed_while_it_reads_a_file_loses_nothing(serve, unit, case, tmp_path, travel):
    report, started = unit.add_report(case), tmp_path / "started"
    attach(unit.analyst, report, "a.pdf", sample_files.pdf("Boathouse"))
    stall = f"import signal; open({str(started)!r}, 'w').close(); signal.pause()"
    server = serve(
        f"from casebayes.web.core.extraction import isolation; isolation._COMMAND[1:] = '-c', {stall!r}"
    )
    wait_until(started.exists)
    server.kill()
    assert AttachmentText.objects.get().outcome == ""
    travel(1)
    read_attachments()
    assert [hit.case for hit in search(unit.analyst, "boathouse").hits] == [case]
