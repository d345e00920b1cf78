from django.apps.registry import Apps
from django.db import migrations


def signals_become_words(apps: Apps, _: object) -> None:
    """An unfinished import keeps what its user has said of the file's signal names."""
    for sent in apps.get_model("imports", "Import").objects.filter(choices__has_key="signals"):
        sent.choices |= {"words": {"signal": sent.choices.pop("signals")}, "mapping": 0}
        sent.save(update_fields=["choices"])


class Migration(migrations.Migration):
    dependencies = [("imports", "0004_save_mappings_and_undo")]

    operations = [migrations.RunPython(signals_become_words)]
