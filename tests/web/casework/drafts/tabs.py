from django.urls import reverse

from tests.web.strain.walking import own_forms


class Tab:
    """A form open in a browser, which does what the page's script does."""

    def __init__(self, client, url):
        self.client, self.url, self.page = client, url, client.get(url)
        self._read()

    def _read(self):
        (self.form,) = [each for each in own_forms(self.url, self.page) if "draft_ticket" in each.values]
        self.values = self.form.values
        self.values["draft_step"] = int(self.values["draft_step"] or 0)

    def change(self, **values):
        self.values |= values | {"draft_step": self.values["draft_step"] + 1}
        return self

    def autosave(self, query="typing", values=None):
        return self.client.post(f"{reverse('drafts:autosave')}?{query}", values or self.values)

    def type(self, **values):
        assert self.change(**values).autosave().status_code == 200
        return self

    def save(self, **options):
        self.page = self.client.post(self.url, self.values, **options)
        if self.page.status_code == 200 and own_forms(self.url, self.page) and not options:
            self._read()
        return self.page
