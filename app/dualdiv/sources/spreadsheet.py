"""Keep text from running as a formula when a spreadsheet opens a CSV file, and undo that on the way back."""

import polars as pl

# Text that already starts with apostrophes gets one more, so that taking one off is never ambiguous.
_FORMULA = r"('*\s*[=+\-@\t\r])"


def as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before each string that a spreadsheet would evaluate."""
    return frame.with_columns(pl.col(pl.String).str.replace(f"^{_FORMULA}", "'${1}"))


def as_written(cells: pl.Series) -> pl.Series:
    return cells.str.replace(f"^'{_FORMULA}", "${1}") if cells.str.starts_with("'").any() else cells
