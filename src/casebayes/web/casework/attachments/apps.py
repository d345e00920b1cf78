from django.apps import AppConfig


class AttachmentsConfig(AppConfig):
    name = "casebayes.web.casework.attachments"

    def ready(self) -> None:
        from casebayes.web.cases.services.reports import report_withdrawn
        from casebayes.web.casework.attachments import referrals, services
        from casebayes.web.intake.referrals.carrying import referral_noted, referral_taken_back

        referral_noted.connect(referrals.attach_files)
        referral_taken_back.connect(referrals.forget_text)
        report_withdrawn.connect(services.follow_correction)
