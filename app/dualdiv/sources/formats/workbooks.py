"""An Excel workbook's sheets as CSV files, which are then read like any other."""

import io
import zipfile
from dataclasses import replace
from functools import partial

import polars as pl
lazy import fastexcel

from dualdiv.core.errors import InvalidInputError
from dualdiv.sources.formats.files import File, undamaged

MAX_WORKBOOK_BYTES = 2**30
# The reader lays out every cell up to the furthest, so one value in a far corner would take all the memory.
MAX_CELLS = 30_000_000
_CHUNK_BYTES = 2**23


def sheets_as_files(workbook: File) -> list[File]:
    """Hidden sheets are left out."""
    with workbook.binary() as stream:
        content = stream.read(MAX_WORKBOOK_BYTES + 1)
    if len(content) > MAX_WORKBOOK_BYTES or (content.startswith(b"PK") and _is_too_large(content, workbook.label)):
        raise InvalidInputError(
            f"{workbook.label} is over a workbook's limit of {MAX_WORKBOOK_BYTES >> 20:,} MB unpacked, or "
            f"{MAX_CELLS:,} cells in a sheet. Save the sheet as CSV and import that."
        )
    files = []
    try:
        reader = fastexcel.read_excel(content)
        for name in reader.sheet_names:
            sheet = reader.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible" and sheet.width:
                text = pl.DataFrame(sheet).write_csv(include_header=False).encode()
                label, opener = f"{workbook.label}/{name}", partial(io.BytesIO, text)
                advance = partial(_advance, workbook, len(text) * len(reader.sheet_names))
                files.append(
                    replace(workbook, label=label, opener=opener, encoding=None, advance=advance, is_sheet=True)
                )
    except fastexcel.FastExcelError:
        raise InvalidInputError(
            f"{workbook.label} is damaged, has a password, or is no workbook. Save the sheet as CSV and import that."
        ) from None
    return files


def _advance(workbook: File, whole: int, size: int) -> None:
    workbook.advance(size * workbook.size // whole)


def _is_too_large(content: bytes, label: str) -> bool:
    with undamaged(label), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            return True
        return any(_extent(archive, member) > MAX_CELLS for member in archive.infolist())


def _extent(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> float:
    """Rows times columns, by the addresses of the cells that hold something. A sheet's own figure can be false."""
    rows = columns = 0.0
    tail = b""
    with archive.open(member) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            text, tail = (tail + chunk).decode("latin-1"), chunk[-256:]
            cells = pl.Series([text]).str.extract_all(r"""(?-u)\sr=["'][A-Z]+\d+["'](?u:[^<>]*[^<>/])?>""").explode()
            rows = max(rows, *cells.str.extract(r"(\d+)").cast(pl.Float64).top_k(1).fill_null(0), 0)
            for letters in cells.str.extract(r"([A-Z]{1,8})").drop_nulls().unique():
                columns = max(columns, sum((ord(each) - 64) * 26**place for place, each in enumerate(letters[::-1])))
    return rows * columns
