from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse


class Importer:
    """Goes through the pages as a user would."""

    def __init__(self, client, run_jobs):
        self.client, self.run_jobs = client, run_jobs

    def send(self, data, kind="reports"):
        file = SimpleUploadedFile("Exampleton.csv", data.encode() if isinstance(data, str) else data)
        self.url = self.client.post(reverse("imports:start"), {"file": file, "kind": kind}).url
        return self.outcome()

    def send_again(self, text):
        file = SimpleUploadedFile("Exampleton.csv", text.encode())
        return self.client.post(self.url, {"file": file, "mended": ""})

    def press(self, **changes):
        form = self.client.get(self.url).context["form"]
        assert changes.keys() <= {*form.fields, "confirm"}
        answer = self.client.post(self.url, {field.name: field.value() or "" for field in form} | changes)
        assert answer.status_code == 302, answer.context["form"].errors
        return self.outcome()

    def asked(self):
        """The words that must be answered."""
        return [each["word"] for each in self.page.context["sent"].findings["questions"] if each["is_open"]]

    def answer(self, **meanings):
        groups = self.page.context["form"].word_groups()
        names = {field.label: field.name for _, fields in groups for field in fields}
        return self.press(**{names[word]: meaning for word, meaning in meanings.items()})

    def outcome(self):
        self.run_jobs()
        self.page = self.client.get(self.url)
        return self.page.context["sent"]

    def whole(self, data, kind="reports"):
        assert self.send(data, kind).state == "ready", self.page.context["sent"].findings
        return self.press(confirm="").counts
