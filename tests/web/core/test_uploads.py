import tempfile

from django.core.files.uploadedfile import SimpleUploadedFile


def test_a_large_upload_waits_in_no_file_that_a_kill_could_leave(rf, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    content = bytes(range(256)) * 12_000
    with rf.post("/", {"file": SimpleUploadedFile("a.csv", content)}).FILES["file"] as file:
        assert list(tmp_path.iterdir()) == []
        assert (file.name, file.size, file.read()) == ("a.csv", len(content), content)
