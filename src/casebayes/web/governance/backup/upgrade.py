"""Bringing a database up to this release, at each start and after a restore."""

from django.core.management import call_command
from django.db import connection

from casebayes.web.catalogue.versions import install_templates
from casebayes.web.core import postgresql
from casebayes.web.core.auditlog.chain import chain_spooled
from casebayes.web.core.database import migrating
from casebayes.web.governance.backup import carry_forward
from casebayes.web.panel.services.policies import install_policies


def upgrade_database() -> carry_forward.CarriedForward | None:
    """Migrate, and install the bundled models. Finish any restore, and say what it carried forward."""
    if connection.vendor == "postgresql":
        postgresql.require_ownership()
    with migrating():
        call_command("migrate", interactive=False, verbosity=0)
    carried = carry_forward.finish_restore()  # Before anything else adds to the audit log.
    chain_spooled()
    install_templates()
    install_policies()
    return carried
