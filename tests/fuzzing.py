"""What the fuzz tests share: damaged copies of a valid file, and the caps on reading one.

``HYPOTHESIS_PROFILE=long`` (``make fuzz``) tries many more examples, with a new seed each time.
"""

import os
import signal
import tracemalloc
import warnings

from hypothesis import settings
from hypothesis import strategies as st

from ontokit import OntokitError, OntokitWarning

MOST_CPU_SECONDS = 20  # Catches a hang, not slowness: an input here has a few hundred bytes.
MOST_BYTES = 200_000_000
IS_LONG = os.environ.get("HYPOTHESIS_PROFILE") == "long"

# Bytes that mean something in one format or another.
_MARKS = [bytes([byte]) for byte in b"\0\t\n\r \"'\\|,;:!{}[]()<>=#-./_09e\xff\xc3"]
_MARKS += [b"\xef\xbb\xbf", b"\xff\xfe", b"\r\n", b"\x1f\x8b", b"-1", b"9" * 30, b"nan", b"1e999"]


def examples(count):
    """Hypothesis' settings for a test that tries ``count`` examples, or 50 times as many."""
    return settings(max_examples=count * 50 if IS_LONG else count)


@st.composite
def damaged(draw, *samples):
    """Any bytes, or one of the valid samples with pieces cut, replaced, repeated or added."""
    content = draw(st.sampled_from([s.encode() if isinstance(s, str) else s for s in samples]))
    if draw(st.integers(0, 9)) == 9:
        return draw(st.binary(max_size=200))
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(content)))
        end = start + draw(st.sampled_from([0, 1, 2, 8, 40, len(content)]))
        pieces = st.sampled_from([b"", content[start:end] * 2, *_MARKS]) | st.binary(max_size=4)
        content = content[:start] + draw(pieces) + content[end:]
    return content


def reads_or_refuses(read):
    """Call ``read``. It must return or raise an OntokitError, within the caps.

    Call the reader once on a valid file first, so that imports and compiling are not counted.
    """

    def give_up(*_):
        raise TimeoutError(f"still reading after {MOST_CPU_SECONDS} CPU seconds")

    handler = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, MOST_CPU_SECONDS)
    tracemalloc.start()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", OntokitWarning)
            return read()
    except OntokitError:
        return None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < MOST_BYTES
