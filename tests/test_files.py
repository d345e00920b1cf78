import os
import stat

from casebayes.files import replacing


def test_a_new_file_is_private_and_a_replaced_one_keeps_its_permissions(tmp_path):
    def written(path):
        with replacing(path) as file:
            file.write(b"names")
        return stat.S_IMODE(path.stat().st_mode)

    path, usual = tmp_path / "out.csv", os.umask(0o022)
    try:
        assert written(path) == 0o600
        path.chmod(0o640)
        assert written(path) == 0o640
    finally:
        os.umask(usual)
