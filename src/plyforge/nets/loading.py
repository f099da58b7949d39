"""Reading a model file. Other programs' files are told by their contents, and converted once."""

import codecs
import gzip
import io
import logging
import re
import zlib
from pathlib import Path

from plyforge.files import os_errors_as
from plyforge.nets.chess import lc0
from plyforge.nets.go import katago, leela
from plyforge.nets.model_file import ANY_MODEL, MAX_BYTES, Model, ModelError, cached
from plyforge.nets.weights import DamagedWeightsError, UnsupportedWeightsError

_GZIP = b"\x1f\x8b"
_FIRST_BYTES, _CHUNK_BYTES = 1000, 2**20
_LEELA = re.compile(
    rb"\s*([0-9]{1,3})[ \t]*[\r\n]\s*[-+]?[0-9]*[.eE]|\s*([12])[ \t]*[\r\n]\s*[-+0-9]+[ \t]"
)
_KATAGO = re.compile(rb"\s*[!-~]{1,200}\s+([0-9]{1,9})\s+[0-9]")

_log = logging.getLogger("plyforge")


def read_model(path: Path) -> Model:
    """Read one of our model files, or KataGo's, Leela Zero's or Lc0's. Raises ModelError."""
    return parse_model(model_bytes(path), str(path))


def model_bytes(path: Path) -> bytes:
    with os_errors_as(f"cannot read the model {path}", kind=ModelError):
        if path.stat().st_size > MAX_BYTES or path.is_char_device():
            raise ModelError(f"{path} is too large to be a model")
        return path.read_bytes()


def parse_model(contents: bytes, name: str) -> Model:
    if not is_foreign(contents):
        return Model.from_bytes(contents, name)
    ours = cached("conversion", contents, lambda: _convert(contents, name).to_bytes())
    return Model.from_bytes(ours, name)


def is_foreign(contents: bytes) -> bool:
    return contents.startswith(_GZIP) or _kind_of(contents) is not None


def _kind_of(contents: bytes) -> str | None:
    """What a file's first words say that it is."""
    if contents.startswith(lc0.MAGIC):
        return "Leela Chess Zero network"
    start = contents[:_FIRST_BYTES].removeprefix(codecs.BOM_UTF8)
    if found := _LEELA.match(start):
        return f"Leela Zero network of version {int(found[1] or found[2])}"
    found = _KATAGO.match(start)
    return found and f"KataGo model of version {int(found[1])}"


def _convert(contents: bytes, name: str) -> Model:
    text = _unzipped(contents, name) if contents.startswith(_GZIP) else contents
    text = text.removeprefix(codecs.BOM_UTF8)
    reader = lc0 if text.startswith(lc0.MAGIC) else leela if _LEELA.match(text) else katago
    kind = _kind_of(text)
    try:
        model: Model = reader.convert(text, name)
    except DamagedWeightsError as error:
        raise ModelError(f"{name} is a damaged {kind}: {error}") from None
    except UnsupportedWeightsError as reason:
        raise ModelError(f"{name} is a {kind} that plyforge cannot run: {reason}") from None
    _log.info("Converted %s. This happens once and is cached.", name)
    return model


def _unzipped(zipped: bytes, name: str) -> bytes:
    """An archive of something else, however large, is refused after its first bytes."""
    kind: str | None = "file"
    try:
        kind = _kind_of(zlib.decompressobj(wbits=31).decompress(zipped, _FIRST_BYTES))
        if kind is None:
            raise ModelError(f"{name} is not {ANY_MODEL}")
        with gzip.open(io.BytesIO(zipped)) as stream, io.BytesIO() as text:
            while text.write(stream.read(_CHUNK_BYTES)):
                if text.tell() > MAX_BYTES:
                    raise ModelError(f"{name} is too large to be a model")
            return text.getvalue()
    except (OSError, EOFError, zlib.error) as error:
        cause = "it is cut short" if isinstance(error, EOFError) else "it cannot be unzipped"
        raise ModelError(f"{name} is a damaged {kind}: {cause}") from None
