import shutil

import pytest

from tests.embedding.make_sentence_model import DIRECTORY


@pytest.fixture
def tiny_sentence_model(tmp_path):
    """A directory with a sentence model of random weights, which a test may change."""
    return shutil.copytree(DIRECTORY, tmp_path / "sentence_model")
