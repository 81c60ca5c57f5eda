"""The model files of other simulators that dftgraph recognises, but cannot read."""

import re
from pathlib import Path

from dftgraph.errors import InputError, Location
from dftgraph.files.disk import read_text

KEYS = {"cedar": r'"cedar\.\w+\.[\w.]+"\s*:', "dnf-composer": r'"uniqueName"\s*:'}


def refuse_foreign(path: Path) -> None:
    if path.suffix.lower() not in (".json", ".dnf"):
        return
    text = read_text(path)
    for simulator, key in KEYS.items():
        if re.search(key, text):
            raise InputError(
                f"this is a {simulator} file, and dftgraph imports only those of cosivina. Write "
                "the model as YAML, with its fields and inputs under `nodes:` and the kernels "
                'between them under `connections:`. See "Model files" in the documentation.',
                Location(str(path)),
            )
