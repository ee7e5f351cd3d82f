from ontokit import CodeSet


def test_a_set_has_what_is_included_and_not_excluded(icd):
    assert list(CodeSet(icd, ["427.3"], exclude=["42732"])) == ["427.3", "427.31"]
