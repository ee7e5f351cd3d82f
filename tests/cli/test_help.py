"""--help fits a screen, and --help-all shows everything."""

import re
from importlib import import_module

import pytest

from ontokit.cli import create_app
from tests.helpers import commands, python

COMMANDS = commands()
every_command = pytest.mark.parametrize("name", ["", *COMMANDS])


@pytest.fixture
def help_of(cli, monkeypatch):
    """A command's help at a terminal of 80 columns, which is also the width used in a pipe."""
    monkeypatch.setenv("COLUMNS", "80")

    def help_of(name, flag="--help"):
        run = cli(*name.split(), flag)
        assert (run.status, run.err) == (0, "")
        return run.out

    return help_of


def flags_in(text):
    rows = re.findall(r"(?m)^  ((?:-\w, )?--[\w-]+)", text)
    return {flag for row in rows for flag in row.split(", ")} - {"-h", "--help", "--help-all"}


@every_command
def test_help_fits_a_screen_and_has_an_example_and_headings(help_of, name):
    text = help_of(name)
    assert len(text.splitlines()) <= 70
    assert max(map(len, (text + help_of(name, "--help-all")).splitlines())) <= 80
    assert re.search(rf"(?m)^Examples?:\n  ontokit {name}", text)
    assert len(re.findall(r"(?m)^(?!Example)[A-Z].*:$", text)) >= 2
    assert "\n  --help-all " in text
    assert help_of(name, "-h") == text


@pytest.mark.parametrize("name", COMMANDS)
def test_help_all_shows_every_option(help_of, name):
    options = [p for p in COMMANDS[name].params if p.param_type_name == "option"]
    assert flags_in(help_of(name, "--help-all")) == {flag for p in options for flag in p.opts}
    assert flags_in(help_of(name)) >= {flag for p in options if p.required for flag in p.opts}


def test_rare_options_are_only_in_help_all(help_of):
    assert {"--column", "--measure", "--root"} <= flags_in(help_of("embed"))
    assert not {"--smoothing", "--layout", "--scheduler"} & flags_in(help_of("embed"))


@pytest.mark.parametrize("name", COMMANDS)
def test_a_default_is_stated_once_and_in_one_way(name):
    for parameter in COMMANDS[name].params:
        mentions = re.findall(r"(?i)default\W?", parameter.help)
        assert mentions in ([], ["Default:"]), parameter.name
        if parameter.default not in (None, False):
            assert parameter.help.endswith(f"Default: {parameter.default}.")


def test_a_misspelt_rare_option_gets_a_suggestion(cli):
    run = cli("sim", "icd9cm", "--smothing", "1")
    assert run.status == 2
    assert "--smoothing" in run.err


def test_help_loads_no_heavy_library():
    script = """
import sys
from ontokit.cli import main
for words in (["--help"], ["embed", "--help-all"], ["evaluate", "outcome", "--help"]):
    try:
        main(words)
    except SystemExit as stop:
        assert not stop.code
print({"pandas", "sklearn", "numba", "rdflib", "scipy", "rich"} & sys.modules.keys())
"""
    assert python(script).endswith("\nset()")


def test_only_the_command_that_runs_is_built():
    assert [command.name for command in create_app("sim").registered_commands] == ["sim"]


@pytest.mark.parametrize(
    ("name", "option", "module", "registry", "others"),
    [
        ("train", "method", "text.baselines", "BASELINES", {"skip-gram"}),
        ("embed", "on_unmatched", "linking.cells", "ON_UNMATCHED", set()),
        ("evaluate outcome", "balance", "models.network", "BALANCES", set()),
    ],
)
def test_choices_match_the_registries_that_are_too_slow_to_import(
    name, option, module, registry, others
):
    (parameter,) = (p for p in COMMANDS[name].params if p.name == option)
    registered = getattr(import_module(f"ontokit.{module}"), registry)
    assert set(parameter.metavar.split("|")) == {*registered, *others}
