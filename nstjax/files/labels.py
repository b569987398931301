"""Pictures with yes-or-no attributes: a folder for each class, or a table."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nstjax.errors import InputError
from nstjax.files.reading import pictures_in

_ANSWERS = {"1": True, "true": True, "0": False, "-1": False, "false": False}
_MOST_ATTRIBUTES = 1000


class Labels(NamedTuple):
    """`values` is [pictures, attributes]."""

    name: str
    files: list[Path]
    attributes: list[str]
    values: np.ndarray


def read_labels(path: Path) -> Labels:
    if not path.exists():
        raise InputError(f"{path}: no such folder or table of labels")
    labels = _of_folder(path) if path.is_dir() else _of_table(path)
    for name, column in zip(labels.attributes, labels.values.T, strict=True):
        if column.all() or not column.any():
            raise InputError(f"{path}: {name} needs pictures with it and pictures without")
    return labels


def _of_folder(folder: Path) -> Labels:
    files = pictures_in(folder, nested=True)
    if loose := next((file for file in files if file.parent == folder), None if files else folder):
        raise InputError(f"{loose}: labelled pictures go in a folder for each class")
    names, classes = np.unique([f.relative_to(folder).parts[0] for f in files], return_inverse=True)
    _check_count(folder, len(names))
    return Labels(str(folder), files, names.tolist(), classes[:, None] == np.arange(len(names)))


def _of_table(path: Path) -> Labels:
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            cells = (
                [cell.strip() for cell in row] for row in csv.reader(file, skipinitialspace=True)
            )
            (_, header), *rows = [(n, row) for n, row in enumerate(cells, 1) if any(row)]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: not a table in UTF-8 CSV with a header") from error
    while not header[-1]:
        header.pop()
    attributes = header[1:]
    if not attributes or not all(attributes) or len(set(attributes)) < len(attributes):
        raise InputError(
            f"{path}: the header must be file,NAME,NAME,... with commas and different names"
        )
    _check_count(path, len(attributes))
    files, values = [], []
    for number, (name, *answers) in rows:
        found = [_ANSWERS.get(answer.lower()) for answer in answers[: len(attributes)]]
        if len(found) < len(attributes) or None in found or any(answers[len(attributes) :]):
            raise InputError(f"{path}, row {number}: needs 1, 0 or -1 for each attribute")
        if not (path.parent / name).is_file():
            raise InputError(f"{path}, row {number}: {path.parent / name} is no file")
        files.append(path.parent / name)
        values.append(found)
    return Labels(str(path), files, attributes, np.array(values, bool).reshape(-1, len(attributes)))


def _check_count(path: Path, attributes: int) -> None:
    if attributes > _MOST_ATTRIBUTES:
        raise InputError(f"{path}: has {attributes} attributes; the most is {_MOST_ATTRIBUTES}")
