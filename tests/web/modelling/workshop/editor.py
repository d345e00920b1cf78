"""The editor's pages, used as a browser would use them."""

import tomllib

from django.urls import reverse

from casebayes.web.modelling.workshop.views.editor import questions_url


class Page:
    """A page of questions, filled in as a browser would, by the keys of the file."""

    def __init__(self, client, draft, section, part=""):
        self.client, self.url = client, questions_url(draft, section, part)
        response = client.get(self.url)
        self.form, self.html = response.context["answers"], response.text
        self.data = {
            one.name: one.value() for one in self.form if one.value() not in (None, False) or one.value() == 0
        }
        self.data = {name: value for name, value in self.data.items() if value is not False}
        self.data["revision"] = response.context["editing"].base.number

    def save(self, answers=(), **extra):
        names = {".".join(map(str, asked.key)): name for name, asked in self.form.questions.items()}
        return self.client.post(self.url, self.data | {names[key]: answers[key] for key in answers} | extra)


def keys(draft):
    return tomllib.loads(draft.latest().text)


def add(client, draft, section, label, **answers):
    return client.post(reverse("workshop:add-part", args=[draft.pk, section]), {"label": label, **answers})


def remove(client, draft, section, part):
    return client.post(reverse("workshop:remove-part", args=[draft.pk, section]) + f"?part={part}")
