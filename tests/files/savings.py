"""The ways in which people and their programs save a file, and what a reader must say to each."""

# ruff: noqa: E501 (one case a line)

import csv
import io
import re
import unicodedata
import zipfile
from datetime import datetime, timedelta, timezone

from tests.files.samples import POINTS, Id

SAME = None
_PACIFIC = timezone(timedelta(hours=-7))


def as_csv(rows, separator=",", **dialect):
    plain = [
        [f"{c:%Y-%m-%dT%H:%M:%SZ}" if isinstance(c, datetime) else c for c in row] for row in rows
    ]
    csv.writer(
        text := io.StringIO(), delimiter=separator, lineterminator="\n", **dialect
    ).writerows(plain)
    return text.getvalue()


def cells(type_, change, separator=",", where=lambda cell: True):
    def changed(cell):
        return change(cell) if isinstance(cell, type_) and where(cell) else cell

    def save(rows):
        saved = [rows[0], *(tuple(map(changed, row)) for row in rows[1:])]
        return as_csv(saved, separator if saved != rows else ",")

    return save


def header(change):
    return lambda rows: as_csv([map(change, rows[0]), *rows[1:]])


def renamed(**names):
    return header(lambda name: names.get(name, name))


def dates(spelling, separator=","):
    return cells(datetime, lambda time: time.strftime(spelling), separator)


def text(change):
    return lambda rows: change(as_csv(rows))


def _comma(number):
    return str(number).replace(".", ",")


def _sexagesimal(degrees):
    minutes, seconds = divmod(round(degrees * 3600, 3), 60)
    return f"{minutes // 60:.0f}°{minutes % 60:.0f}'{seconds:.3f}\"{'N' if degrees > 40 else 'E'}"


def _workbook(rows):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
    return file.getvalue()


def _placed(change):
    """Changes the text of each longitude and latitude, which samples write in that order."""

    def save(content):
        if not isinstance(content, str):
            content = as_csv(content)
        numbers = re.findall(pattern := r"\b(?:11\.50|48\.10)\d{3}\b", content)
        changed = (
            new for pair in zip(numbers[::2], numbers[1::2], strict=True) for new in change(*pair)
        )
        return re.sub(pattern, lambda _: next(changed), content)

    return save


def _is_degrees(cell):
    return any(cell in point for point in POINTS)


def _is_long(cell):
    return len(cell) > 11


_POSITIONS = {
    "swapped": (
        _placed(lambda lon, lat: (lat, f"1{lon}")),
        "seem to be swapped",
    ),
    "projected": (
        _placed(lambda lon, lat: ("686200.5", "5330900.5")),
        "not in degrees|wrong format for coordinate",
    ),
}

OF_TEXT = {
    "BOM": (lambda text: "\ufeff" + text, SAME),
    "CRLF": (lambda text: text.replace("\r", "").replace("\n", "\r\n"), SAME),
    "CR": (lambda text: text.replace("\r", "").replace("\n", "\r"), SAME),
    "blank lines": (lambda text: "\n" + text.replace("\n", "\n \n") + "\n\n", SAME),
    "no last line end": (str.rstrip, SAME),
    "UTF-16": (lambda text: text.lstrip().encode("utf-16"), SAME),
    "UTF-16 big-endian": (lambda text: f"\ufeff{text.lstrip()}".encode("utf-16-be"), SAME),
    "Windows-1252": (lambda text: text.encode("cp1252"), "not UTF-8|not well-formed"),
    "empty": (lambda text: "", "empty"),
}

OF_DOCUMENTS = (
    OF_TEXT
    | _POSITIONS
    | {
        "capital keys": (
            lambda text: text.replace('"properties"', '"Properties"'),
            "must be spelled 'properties'",
        ),
        "cut short": (lambda text: text if text.startswith("$") else text[:-20], "cut short"),
    }
)

OF_TABLES = {name: (text(change), said) for name, (change, said) in OF_TEXT.items()} | _POSITIONS | {
    "semicolons": (lambda rows: as_csv(rows, ";"), SAME),
    "semicolons and decimal commas": (cells(float, _comma, ";"), SAME),
    "tabs": (lambda rows: as_csv(rows, "\t"), SAME),
    "Excel's Unicode text": (lambda rows: cells(float, _comma, "\t")(rows).encode("utf-16"), SAME),
    "bars": (lambda rows: as_csv(rows, "|"), SAME),
    "quoted decimal commas": (cells(float, _comma), SAME),
    "bare decimal commas": (lambda rows: re.sub(r"(\d)\.(\d)", r"\1,\2", as_csv(rows)), r"line 2: has \d+ values"),
    "all in quotes": (lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL), SAME),
    "spaces before quotes": (lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL).replace('","', '", "'), SAME),
    "spaces round cells": (cells(str | float | int, " {}\u00a0".format), SAME),
    "sep=;": (lambda rows: "sep=;\n" + as_csv(rows, ";"), SAME),
    "title": (lambda rows: as_csv([["Export, 17 May"], ["Made by", "me"], [], *rows]), SAME),
    "title as wide as the table": (lambda rows: as_csv([["May", *[""] * (len(rows[0]) - 1)], *rows], ";"), SAME),
    "title that names the columns": (lambda rows: as_csv([["Columns:", *rows[0][::-1]], ["by me"], *rows], ";"), SAME),
    "header sorted among the rows": (lambda rows: as_csv([rows[1], rows[0], *rows[2:]]), r"line \d: seems to be a row"),
    "header sorted to the foot": (lambda rows: as_csv([rows[1], rows[0]]), "line 1: seems to be a row"),
    "row numbers": (lambda rows: as_csv([n - 1 if n else "", *row] for n, row in enumerate(rows)), SAME),
    "names as R spells them": (renamed(lat="Latitude..deg.", place_id="place.id"), SAME),
    "German degrees": (renamed(lat="Latitude (Grad)"), SAME),
    "empty rows": (lambda rows: as_csv(each for row in rows for each in (row, [""] * len(row))), SAME),
    "empty columns": (lambda rows: as_csv(["", *row, "", ""] for row in rows), SAME),
    "trailing separators": (lambda rows: as_csv([rows[0], *([*row, ""] for row in rows[1:])]), SAME),
    "repeated header": (lambda rows: as_csv([*rows[:2], rows[0], *rows[2:]]), SAME),
    "columns in another order": (lambda rows: as_csv(row[::-1] for row in rows), SAME),
    "capitals": (header(str.upper), SAME),
    "spaces round headers": (header(" {} ".format), SAME),
    "commented header": (text("# {}".format), SAME),
    "header of two lines": (renamed(lat="Latitude\n(deg)", place_id="Place\nID"), SAME),
    "accents apart": (text(lambda text: unicodedata.normalize("NFD", text)), SAME),
    "long names": (renamed(lat="Latitude", lon="Longitude", heading="Bearing", place_id="placeId"), SAME),
    "short names": (renamed(lat="GPS Lat", lon="lng", ele="alt"), SAME),
    "a column twice": (lambda rows: as_csv([*row, row[1]] for row in rows), "two columns are named|could each be"),
    "radians": (renamed(lat="lat (rad)"), "no column is named lat|which columns hold the position"),
    "minutes and seconds": (cells(float, _sexagesimal, where=_is_degrees), SAME),
    "exponents": (cells(float, "{:.9E}".format), SAME),
    "whole numbers with decimals": (cells(int, "{:.1f}".format), SAME),
    "missing values by name": (cells(str, lambda cell: cell or "NA"), SAME),
    "ids without their zeros": (cells(Id, int), SAME),
    "ids with decimals": (cells(Id, float), SAME),
    "rounded ids": (cells(Id, lambda cell: "1.23457E+11", where=_is_long), r"line \d: .* a spreadsheet has rounded"),
    "thousands": (cells(int | float, "{:,}".format), r"line 2: .*thousands"),
    "German thousands": (cells(int | float, lambda n: f"{n:,}".translate({44: 46, 46: 44}), ";", lambda n: n > 999), r"line 2: .*thousands"),
    "degrees taken for thousands": (cells(float, lambda n: f"{round(n * 1e5):,}".replace(",", "."), ";", _is_degrees), r"line 2: .*thousands"),
    "a total": (lambda rows: as_csv([*rows, ["Total"] * len(rows[0])]) if len(rows[0]) > 2 else as_csv(rows), r"line \d: .*'Total'"),
    "a stray quote": (lambda rows: as_csv(rows) + '"a\n', r"line \d: not CSV"),
    "workbook": (_workbook, "workbook; save its sheet as CSV"),
    "day first": (dates("%d.%m.%Y %H:%M:%S", ";"), SAME),
    "month first": (dates("%m/%d/%Y %I:%M:%S %p"), SAME),
    "named month": (dates("%a, %d %b %Y %H:%M:%S GMT"), SAME),
    "compact dates": (dates("%Y%m%d%H%M%S"), SAME),
    "another zone": (cells(datetime, lambda time: time.astimezone(_PACIFIC).isoformat()), SAME),
    "milliseconds": (cells(datetime, lambda time: round(time.timestamp() * 1000)), SAME),
    "day or month": (dates("05/06/%Y %H:%M:%S"), "could be 5 June 2024 or 6 May 2024"),
    "day numbers": (cells(datetime, lambda time: time.timestamp() / 86_400 + 25_569), "unit is unknown"),
}  # fmt: skip
