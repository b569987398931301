import ast

from tests.support import ROOT

LAYERS = [
    {"errors"},
    {"picture", "options"},
    {"vgg_layout"},
    {"ops", "runtime"},
    {"modules"},
    {"optimize", "losses", "metrics", "video"},
    {"files"},
    {"train"},
    {"methods"},
    {"jobs"},
    {"bench", "apps"},
    {"cli", "kit"},
    {"__init__", "__main__"},
]
RANK = {name: rank for rank, names in enumerate(LAYERS) for name in names}


def test_imports_run_one_way():
    for path in (ROOT / "nstjax").rglob("*.py"):
        part = path.relative_to(ROOT / "nstjax").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("nstjax."):
                imported = node.module.split(".")[1]
                assert imported == part or RANK[imported] < RANK[part], f"{path}: {node.module}"
