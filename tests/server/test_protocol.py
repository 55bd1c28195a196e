import json
import zipfile

import pytest

from scripts.generate_protocol import generated_files
from scripts.pack_extension import write_store_zips
from wiremark.desktop import extension


@pytest.mark.parametrize(
    "name", ["protocol.js", "protocol.d.ts", "protocol.schema.json", "wording.js"]
)
def test_generated_files_have_not_drifted(name):
    written = (extension.SHARED / name).read_text(encoding="utf-8")
    assert written == generated_files()[name], "run scripts/generate_protocol.py"


def test_each_store_gets_its_own_manifest_and_the_shared_code(tmp_path):
    manifests = []
    for path in write_store_zips(tmp_path):
        with zipfile.ZipFile(path) as archive:
            assert {"background.js", "shared/verdict.js"} <= set(archive.namelist())
            manifests.append(json.loads(archive.read("manifest.json")))
    chromium, firefox = manifests
    assert "key" not in chromium | firefox
    assert set(chromium["background"]) == {"service_worker", "type"}
    assert set(firefox["background"]) == {"scripts", "type"}
