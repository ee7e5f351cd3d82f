import contextvars

import pytest

import ontokit
from ontokit.cli.spelling import as_flags, running_flags

FLAGS = {
    name: "--" + name.replace("_", "-")
    for name in ("root", "reduce", "across_roots", "no_cache", "weight", "bind", "smoothing")
}


def rewritten(message):
    context = contextvars.Context()
    context.run(running_flags.set, FLAGS)
    return context.run(as_flags, message)


@pytest.mark.parametrize(
    ("python", "shell"),
    [
        ("Keep a part with root=.", "Keep a part with --root."),
        (
            "A concept's edges: reduce=True, or root= too",
            "A concept's edges: --reduce, or --root too",
        ),
        ('Pass across_roots="zero".', "Pass --across-roots zero."),
        ('Pass root="Hand tools".', 'Pass --root "Hand tools".'),
        ("Pass smoothing=0.5.", "Pass --smoothing 0.5."),
        ("Pass cache=False or weights=.", "Pass --no-cache or --weight."),
        ("Pass bind={'a': ...}.", "Pass --bind a=...."),
    ],
)
def test_options_become_flags(python, shell):
    assert rewritten(python) == shell


@pytest.mark.parametrize(
    "message",
    [
        "No concept is named 'the root= of it'.",
        'No concept is named "it\'s root= here".',
        "http://example.org/?root=1 is down.",
        "my root=1.csv: no such file.",
        "Read it with dtype=str.",
    ],
)
def test_users_text_and_other_arguments_stay_as_they_are(message):
    assert rewritten(message) == message


def test_an_error_names_the_flag_in_the_shell(cli, write):
    write("tools.csv", "id,parent\nsaw,tool\n")
    run = cli("info", "tools.csv", "--max-depth", 2)
    assert "--concepts" in run.err
    assert "concepts=" not in run.err


def test_advice_on_a_word_for_empty_fits_the_interface(cli, write):
    write("t.csv", "code\n4280\nNULL\n")
    run = cli("embed", "icd9cm", "t.csv", "-c", "code", "-o", "e.csv")
    assert "name it with --missing." in run.err
    with pytest.raises(ontokit.LinkError, match=r"make it a null\.") as error:
        ontokit.HierarchyEncoder("icd9cm").fit([["4280"], ["NULL"]])
    assert "--" not in str(error.value)
