import re
from pathlib import Path

import rxsift

LAYERS = [
    *("errors", "settings", "console", "storage", "lock", "java", "worker_daemon", "spark"),
    *(
        "tables",
        "sources",
        "build",
        "models",
        "evaluation",
        "reports",
        "synthetic",
        "cli",
        "demo",
        "__main__",
    ),
]


def test_imports_go_one_way():
    root = Path(rxsift.__file__).parent
    backwards = [
        f"{module.relative_to(root)} imports {imported}"
        for module in root.rglob("*.py")
        for imported in re.findall(r"^\s*(?:from|import) rxsift\.(\w+)", module.read_text(), re.MULTILINE)
        if LAYERS.index(imported) > LAYERS.index(module.relative_to(root).parts[0].removesuffix(".py"))
    ]
    assert backwards == []
