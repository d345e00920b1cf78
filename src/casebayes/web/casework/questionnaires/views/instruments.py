from django import forms
from django.contrib import messages
from django.db.models import Prefetch
from django.http import FileResponse, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from casebayes.errors import InputError
from casebayes.model.instrument import example_text
from casebayes.web.casework.questionnaires import instruments
from casebayes.web.casework.questionnaires.models import Instrument, InstrumentVersion
from casebayes.web.core.routing import SignedInRequest
from casebayes.web.core.site.downloads import download
from casebayes.web.core.site.forms import TomlFileField, posted


class UploadForm(forms.Form):
    file = TomlFileField(
        label="Instrument file",
        help_text="A TOML file. If an instrument has its name already, this becomes the next version.",
    )


def shelf(request: SignedInRequest) -> HttpResponse:
    form = UploadForm(posted(request), request.FILES or None)
    if form.is_valid():
        try:
            version = instruments.add_instrument(request.user, form.cleaned_data["file"])
        except InputError as error:
            for problem in error.faults or [error.summary]:
                form.add_error("file", str(problem))
        else:
            messages.success(request, f"{version.instrument} is at version {version.number}.")
            return redirect("questionnaires:instruments")
    versions = InstrumentVersion.objects.select_related("author").order_by("-number")
    held = Instrument.objects.prefetch_related(Prefetch("versions", versions))
    return render(request, "questionnaires/instruments.html", {"form": form, "instruments": held})


def retire(request: SignedInRequest, instrument_id: int) -> HttpResponse:
    instrument = get_object_or_404(Instrument, pk=instrument_id)
    instruments.set_retired(request.user, instrument, "retire" in request.POST)
    return redirect("questionnaires:instruments")


def example_file(request: SignedInRequest) -> FileResponse:
    return download(example_text().encode(), "instrument.toml")


def version_file(request: SignedInRequest, version_id: int) -> FileResponse:
    version = get_object_or_404(InstrumentVersion, pk=version_id)
    return download(
        version.text.encode(), f"instrument-{version.instrument_id}-version-{version.number}.toml"
    )
