"""Every table that hangs from a person, filled without naming any, so that tables added later are covered."""

from itertools import count

from django.db import IntegrityError, models, transaction
from django.utils import timezone

from casebayes.web.cases.models import Alias, Case, Subject
from casebayes.web.governance.retention.person_rows import cascades

_numbers = count(10**6)


def personal_models():
    found = [Subject]
    for model in found:
        found += {
            relation.related_model: None
            for relation in cascades(model)
            if relation.related_model not in found
        }
    return found


def fill(first, second, marker):
    """Give a person with two cases a row in each personal table, with the marker in every text."""
    made = {Subject: first.subject, Case: first}
    for model in personal_models():
        if model not in made:
            _make(model, made, second, marker)
    Alias.objects.create(subject=first.subject, name=f"{marker} alias")
    return made


def _make(model, made, second, marker):
    values, optional = {}, [None]
    for field in model._meta.concrete_fields:
        if field.is_relation and field.null:
            optional += [field] if field.remote_field.on_delete is models.CASCADE else []
        elif field.is_relation:
            taken = field.related_model is Case and made[Case] in values.values()
            values[field.name] = second if taken else _one(field.related_model, made, second, marker)
        elif not field.auto_created and (value := _value(field, marker)) is not None:
            values[field.name] = value
    if (pk := model._meta.pk).is_relation:
        model._base_manager.filter(pk=values[pk.name].pk).delete()
    # Constraints may ask for one optional link, and a row must hang from the person by some link.
    links = sorted(optional[1:], key=lambda field: field.related_model not in personal_models())
    for field in [*links, None]:
        link = {field.name: _one(field.related_model, made, second, marker)} if field else {}
        try:
            with transaction.atomic():
                made[model] = model._base_manager.create(**values, **link)
                return made[model]
        except IntegrityError:
            if field is None:
                raise
    return None


def _one(model, made, second, marker):
    if model in made:
        return made[model]
    if model in personal_models():
        return _make(model, made, second, marker)
    return model._base_manager.first() or _make(model, made, second, "impersonal")


def _value(field, marker):
    if field.choices:
        return field.choices[0][0]
    text = f"{marker} {next(_numbers)}"
    match field:
        case models.CharField() | models.TextField():
            return text[: field.max_length]
        case models.JSONField():
            return {"text": text}
        case models.BinaryField():
            return text.encode() * 1000
        case _ if field.null or field.has_default():
            return None
        case models.DateTimeField():
            return timezone.now()
        case models.DateField():
            return timezone.localdate()
        case models.BooleanField():
            return False
    return next(_numbers)
