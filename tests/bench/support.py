import csv


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def by_name(rows):
    return {row["name"]: row for row in rows}
