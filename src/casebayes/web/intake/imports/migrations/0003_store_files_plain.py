from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def store_plain(apps: object, editor: BaseDatabaseSchemaEditor) -> None:
    # PostgreSQL would spend seconds, while other writers wait, compressing a file that is soon deleted.
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER TABLE imports_importfile ALTER COLUMN data SET STORAGE EXTERNAL")


class Migration(migrations.Migration):
    dependencies = [("imports", "0002_keep_checked_rows")]

    operations = [migrations.RunPython(store_plain, migrations.RunPython.noop)]
