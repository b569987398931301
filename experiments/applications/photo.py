from pathlib import Path

from experiments.applications.case import Case, shared_picture
from experiments.applications.maps import SKY, WATER, label_map

CELL, COLUMNS = (480, 360), 3


def cases(data: Path, work: Path) -> list[Case]:
    def case(content: str, style: str, label: str, **options: object) -> Case:
        own, theirs = (shared_picture(data, f"content/{x}", (1024, 768)) for x in (content, style))
        return Case("photo", own, [theirs], options, label, [own, theirs])

    maps = {"labels": label_map("landscape", {WATER: SKY}), "style_labels": label_map("city")}
    return [
        case("eiffel_tower", "city", "sunset"),
        case("eiffel_tower", "night", "night"),
        case("golden_gate", "eiffel_tower", "a clear day"),
        case("landscape", "city", "default"),
        case("landscape", "city", "--labels", **maps),
        case("landscape", "city", "--labels --steps 30", steps=30, **maps),
    ]
