from casebayes.web.casework.alerts.outbox import mail_is_on, update_outbox
from casebayes.web.casework.alerts.sending import send_due
from casebayes.web.core.jobs.queue import chore


@chore(every_seconds=30)
def send_alerts() -> None:
    if mail_is_on():
        update_outbox()
        send_due()
