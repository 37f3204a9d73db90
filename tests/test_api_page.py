import re
from pathlib import Path

from PIL import Image

from tests.scenes import bed_picture


def test_the_examples_of_the_api_page_run(tmp_path, monkeypatch):
    page = (Path(__file__).parent.parent / "docs" / "api.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    Image.fromarray(bed_picture()).save("bed.png")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert len(names["scores"]) == 10
