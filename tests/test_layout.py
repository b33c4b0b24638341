from collections import Counter

from tests.docs import ROOT


def test_no_package_has_more_files_than_can_be_taken_in_at_a_glance():
    files = Counter(path.parent.name for path in (ROOT / "worker").rglob("*.py"))
    assert max(files.values()) <= 16, files.most_common(1)
