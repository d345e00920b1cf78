"""Django's management commands: ``python -m casebayes.web check --deploy``."""

from django.core.management import execute_from_command_line

from casebayes.web.startup import configure

configure()
execute_from_command_line()
