"""A finished audit, and its files."""

import json
import os
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from radscore.errors import OptionError
from radscore.files.writing import replacing
from radscore.pipeline.result import IncompleteRunError, Result


@dataclass(frozen=True, repr=False)
class Audit:
    """What `audit_reports` found. It holds report text only if that was asked for."""

    _content: dict[str, Any]
    result: Result  # the system's scores
    interruption: KeyboardInterrupt | None = None

    def __repr__(self) -> str:
        return f"Audit(n={self.result.n}, labeler={self._content['settings']['labeler']!r})"

    def to_dict(self) -> dict[str, Any]:
        """What `radscore audit --json` prints."""
        return deepcopy(self._content)

    def to_json(self) -> str:
        return json.dumps(self._content, indent=2, allow_nan=False) + "\n"

    def to_html(self) -> str:
        from radscore.audit.page import render

        return render(self._content)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save as .html or .json. A file with report text can be read by its owner alone."""
        text = self.to_html() if output_format(Path(path)) == "html" else self.to_json()
        with replacing(Path(path), private=self._content["settings"]["include_text"]) as file:
            file.write(text.encode(errors="backslashreplace"))

    def require_complete(self) -> "Audit":
        if self.interruption:
            raise self.interruption
        if self.result.missing:
            raise IncompleteAuditError(self)
        return self


class IncompleteAuditError(IncompleteRunError):
    """Some models could not run. `audit` holds all that does not need them."""

    def __init__(self, audit: Audit) -> None:
        super().__init__(audit.result)
        self.args = (audit,)
        self.audit = audit


def output_format(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("html", "json"):
        raise OptionError(f"The ending of {path} names no format. Choose from: .html, .json.")
    return kind
