import pytest

from tests.text.samples import THESAURUS


@pytest.fixture
def thesaurus(turtle):
    return turtle(THESAURUS)
