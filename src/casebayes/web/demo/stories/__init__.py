"""Cases written to show something. Each module has ``tell(unit)``, and a line below."""

from casebayes.web.demo.stories import (
    escalation,
    false_alarm,
    last_panel,
    model_review,
    people,
    referrals,
    release_due,
    retention_due,
    retold_rumour,
    returning,
    structured_judgement,
    supervised,
)

STORIES = [
    escalation.tell,
    retold_rumour.tell,
    false_alarm.tell,
    returning.tell,
    referrals.tell,
    structured_judgement.tell,
    release_due.tell,
    model_review.tell,
    people.tell,
    supervised.tell,
    retention_due.tell,
    last_panel.tell,  # Last, since it plans for the cases above.
]
