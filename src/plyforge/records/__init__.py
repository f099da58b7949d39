"""Game records: each format is read into one model, and written from it.

Start with `model`. Reading runs through `archives` (folders and archives), `decoding` and `text`
(bytes to lines), a format's parser, and `parsed`, where the rules check the moves. `formats` lists
the formats, which are in `pgn/`, `go/` and `shogi/`.
"""

from plyforge.records.errors import RecordError
from plyforge.records.formats import record_suffix
from plyforge.records.model import GameRecord, Node
from plyforge.records.reading import parse_records, read_record, read_records
from plyforge.records.writing import record_text, write_records

__all__ = [
    "GameRecord",
    "Node",
    "RecordError",
    "parse_records",
    "read_record",
    "read_records",
    "record_suffix",
    "record_text",
    "write_records",
]
