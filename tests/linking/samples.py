"""Made-up annotations in the formats of GO, and the ways in which a spreadsheet saves them."""

import csv
import io

import openpyxl

GO_FORMATS = {"gaf": "!gaf-version: 2.2", "gpad 1": "!gpa-version: 1.1"}
GO_FORMATS["gpad 2"] = "!gpad-version: 2.0"
RELATIONS = {
    "F": ("enables", "RO:0002327"),
    "P": ("involved_in", "RO:0002331"),
    "C": ("located_in", "RO:0001025"),
}


def go_rows(kind, facts):
    """The version, and a row for each gene, negation, number of a term, and aspect."""
    rows = [[GO_FORMATS[kind]]]
    for gene, negation, number, aspect in facts:
        (word, relation), term = RELATIONS[aspect], f"GO:{number:07}"
        qualifier = f"{negation}|{word}".lstrip("|")
        if kind == "gaf":
            row = ["DB", gene, '"sym', qualifier, term, "PMID:1", "IDA", "", aspect, "A, b; c"]
            row += ["x|y", "protein", "taxon:1"]
        else:
            row = (
                ["DB", gene, qualifier] if kind == "gpad 1" else [f"DB:{gene}", negation, relation]
            )
            row += [term, "PMID:1", "ECO:0000314", "", ""]
        rows.append([*row, "20200101", "ME", "", ""])
    return rows


def delimited(rows, delimiter, encoding="utf-8", quoting=csv.QUOTE_MINIMAL, end="\r\n"):
    width = max(map(len, rows))
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting)
    writer.writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue().replace("\r\n", end).encode(encoding)


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([int(cell) if cell.isdecimal() else cell or None for cell in row])
    book.save(stream := io.BytesIO())
    return stream.getvalue()


SAVERS = {
    "plain": lambda rows: "".join("\t".join(row) + "\n" for row in rows).encode(),
    "comma": lambda rows: delimited(rows, ",", "utf-8-sig"),
    "semicolon": lambda rows: delimited(rows, ";", end="\r"),
    "unicode": lambda rows: delimited(rows, "\t", "utf-16"),
    "quoted": lambda rows: delimited(rows, "\t", quoting=csv.QUOTE_ALL),
    "xlsx": workbook,
}
