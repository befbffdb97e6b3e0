"""The theory pages name things that exist, and leave out no bound or lesson."""

import re
from pathlib import Path

from sklearn_spindly import bounds

ROOT = Path(__file__).parents[2]
PAGE = "".join((ROOT / "docs" / f"{name}.md").read_text("utf-8") for name in ("theory", "results"))


def test_every_named_test_exists():
    sources = "".join(path.read_text("utf-8") for path in Path(__file__).parent.glob("test_*.py"))
    named = re.findall(r"`(test_\w+)`", PAGE)
    assert named
    assert [name for name in named if f"def {name}" not in sources] == []


def test_the_page_lists_exactly_the_bounds_and_the_lessons():
    functions = re.findall(r"`(?!test_)(\w+_bound|\w+_tail|best_guess_loss)`", PAGE)
    assert set(functions) == set(bounds.__all__)
    lessons = {path.stem for path in (ROOT / "examples" / "theory").glob("plot_*.py")}
    assert set(re.findall(r"theory/(plot_\w+)\.rst", PAGE)) == lessons
