"""Each load option is declared once, and reaches both ``load`` and the command line."""

import inspect

import pytest

import ontokit
from ontokit.loading.options import LOAD_OPTIONS, Access
from ontokit.ontology import load


def test_load_shows_each_option_as_a_documented_keyword():
    source, *options = inspect.signature(ontokit.load).parameters.values()
    assert source.name == "source"
    assert [(p.name, p.kind) for p in options] == [
        (name, inspect.Parameter.KEYWORD_ONLY) for name in LOAD_OPTIONS
    ]
    assert [p.name for p in options if f"\n{p.name}\n    " not in ontokit.load.__doc__] == []


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match="unexpected keyword argument 'roots'"):
        ontokit.load("icd9cm", roots="428")


@pytest.mark.parametrize("name", ["ids", "pos", "layout", "same_label"])
def test_choices_are_checked(name):
    with pytest.raises(ontokit.OptionError, match=f"Unknown {name} 'other'"):
        ontokit.load("icd9cm", **{name: "other"})


def test_credentials_are_not_in_a_repr():
    assert "sesame" not in repr(Access("open-sesame"))


def test_flags_reach_load(cli, monkeypatch, icd):
    calls = []
    monkeypatch.setattr("ontokit.ontology.load", lambda *a, **k: calls.append((a, k)) or icd)
    flags = "--also b.ttl --root x --root y --no-cache --reduce --max-age 0"
    assert cli("info", "a.ttl", *flags.split()).status == 0
    ((sources,), options), defaults = calls[0], inspect.signature(load).parameters
    assert sources == ["a.ttl", "b.ttl"]
    changed = {name: value for name, value in options.items() if value != defaults[name].default}
    assert changed == {"root": ["x", "y"], "cache": False, "reduce": True, "max_age": 0}
