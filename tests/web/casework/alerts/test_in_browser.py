from django.utils import timezone
from playwright.sync_api import expect

from casebayes.web.casework.alerts.models import Alert
from tests.web.browser import assert_accessible
from tests.web.factories import Unit


def test_the_alert_pages_fit_a_phone_and_are_accessible(visit, settings):
    settings.EMAIL_HOST, unit = "127.0.0.1", Unit()
    failed = {"failure": "address", "smtp_code": 550, "failures": 3, "failed_at": timezone.now()}
    Alert.objects.create(recipient=unit.supervisor, kind="escalation", identity="1", **failed)
    for user, path, words in (
        (unit.administrator, "/administration/alerts/", "Still trying"),
        (unit.analyst, "/account/alerts/", "No alerts are sent to you"),
    ):
        page = visit(user, path)
        expect(page.get_by_text(words)).to_be_visible()
        page.wait_for_load_state()
        for width in 1280, 360:
            page.set_viewport_size({"width": width, "height": 740})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert_accessible(page)
