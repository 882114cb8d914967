"""Writing a comparison in the format that a file's ending names."""

from collections.abc import Callable, Iterable
from pathlib import Path

from radscore.errors import OptionError
from radscore.files.comparison.content import Content
from radscore.files.comparison.data import as_csv, as_json
from radscore.files.comparison.latex import as_latex
from radscore.files.comparison.markdown import as_markdown
from radscore.files.comparison.plot import as_image
from radscore.files.writing import check_writable, replacing

_TEXT_FORMATS: dict[str, Callable[[Content], str]] = {
    "csv": as_csv,
    "json": as_json,
    "md": as_markdown,
    "tex": as_latex,
}
_PLOT_FORMATS = ("pdf", "png", "svg")
ENDINGS = ", ".join(f".{kind}" for kind in (*_TEXT_FORMATS, *_PLOT_FORMATS))


def write_comparison(content: Content, path: Path) -> None:
    kind = _kind(path)
    data = as_image(content, kind) if is_plot(path) else _TEXT_FORMATS[kind](content).encode()
    with replacing(path) as file:
        file.write(data)


def is_plot(path: Path) -> bool:
    return _kind(path) in _PLOT_FORMATS


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse now what could not be written after a long run."""
    _kind(path)
    check_writable(path, inputs)


def _kind(path: Path) -> str:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in (*_TEXT_FORMATS, *_PLOT_FORMATS):
        raise OptionError(f"The ending of {path} names no format. Choose from: {ENDINGS}.")
    return kind
