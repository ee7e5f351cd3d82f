"""A run that can be resumed, and the cluster that does it.

Work goes to ``OUTPUT.incomplete``, where each file appears whole. A new run of the same job skips
the files that are there. Only when all are does the output's folder appear, by one rename.
"""

from __future__ import annotations

import hashlib
import io
import json
import logging
import os
import pickle
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from ontokit._version import __version__
from ontokit.errors import FileError, LimitError, RemoteError
from ontokit.io.exports import MARKER
from ontokit.io.files import atomic_write
from ontokit.util.messages import warn
from ontokit.util.progress import progress
from ontokit.util.threads import thread_count

CONNECT_SECONDS = 15


@contextmanager
def connected(scheduler: str) -> Iterator[Any]:
    import dask
    from distributed import Client, LocalCluster

    with ExitStack() as stack:
        # Lists of codes must stay lists.
        stack.enter_context(dask.config.set({"dataframe.convert-string": False}))
        if scheduler == "local":
            options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
            cluster = LocalCluster(
                n_workers=thread_count(None), silence_logs=logging.CRITICAL, **options
            )
            scheduler = stack.enter_context(cluster)
        try:
            client = stack.enter_context(Client(scheduler, timeout=CONNECT_SECONDS))
        except (OSError, ValueError) as error:
            raise RemoteError(f"No Dask scheduler answers at {scheduler}: {error}.") from None
        theirs = client.run(_version, on_error="return")
        if wrong := [worker for worker, version in theirs.items() if version != __version__]:
            raise RemoteError(
                f"The worker {wrong[0]} lacks ontokit {__version__}. Install it there."
            )
        if not theirs:
            warn("The scheduler has no workers yet. The job waits for some.")
        yield client


def _version() -> str:
    return __version__


def computed(client: Any, tasks: Sequence[Any], description: str) -> list[Any]:
    from distributed import KilledWorker, as_completed

    futures = client.compute(list(tasks))
    results, places = dict[int, Any](), {future.key: place for place, future in enumerate(futures)}
    try:
        with progress(description, len(futures), 1) as advance:
            for future in as_completed(futures):
                results[places[future.key]] = future.result()
                future.release()  # Or a worker's death would have it done again.
                advance(1)
    except KilledWorker:
        raise LimitError(
            "One part ended every worker that tried it, most likely by its memory. Lower "
            "--partition-rows, or give the workers more."
        ) from None
    finally:
        client.cancel(futures)
    return [results[place] for place in range(len(futures))]


def digest(value: object) -> str:
    """A pickle without its memo does not depend on which equal objects are the same one."""
    pickler = pickle.Pickler(stream := io.BytesIO())
    pickler.fast = True
    pickler.dump(value)
    return hashlib.sha256(stream.getvalue()).hexdigest()


class Job:
    def __init__(self, output: str, *identity: object) -> None:
        """``identity`` is all that the result depends on."""
        self.output = Path(os.path.realpath(os.path.expanduser(output)))  # noqa: PTH111
        check_output(output)
        signature = hashlib.sha256(repr((__version__, *identity)).encode()).hexdigest()[:16]
        self._top = self.output.with_name(f"{self.output.name}.incomplete")
        self.folder = self._top / f"_{signature}"  # Readers of Parquet pass over such a name.

    def start(self) -> None:
        """Work for any other identity is thrown away."""
        try:
            for other in self._top.glob("_" + "[0-9a-f]" * 16):
                if other != self.folder:
                    shutil.rmtree(other)
            (self.folder / "result").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FileError(f"{self._top}: cannot be written: {error.strerror}.") from None

    def path(self, stage: str, number: int) -> Path:
        return self.folder / stage / f"part-{number:06}.parquet"

    def run(
        self,
        client: Any,
        stage: str,
        count: int,
        task: Callable[[int, Path], Any],
        description: str,
    ) -> list[Path]:
        """Make those of a stage's files that are not there yet."""
        (self.folder / stage).mkdir(exist_ok=True)
        paths = [self.path(stage, number) for number in range(count)]
        computed(
            client,
            [task(n, path) for n, path in enumerate(paths) if not path.exists()],
            description,
        )
        if missing := [path for path in paths if not path.exists()]:
            raise FileError(
                f"{missing[0]}: a worker wrote it, but it is not here. Use a shared disk."
            )
        return paths

    def finish(self, paths: Sequence[Path], about: dict[str, Any]) -> None:
        result = self.folder / "result"
        for leftover in set(result.iterdir()).difference(paths):  # Of a worker that was killed.
            leftover.unlink(missing_ok=True)
        with atomic_write(result / MARKER) as stream:
            stream.write(json.dumps(about | {"parts": len(paths)}).encode())
        if self.output.exists():
            self.output.rename(self.folder / f"replaced-{os.urandom(4).hex()}")
        result.rename(self.output)
        shutil.rmtree(self.folder, ignore_errors=True)
        with suppress(OSError):
            self._top.rmdir()


def check_output(output: str) -> None:
    """Only an empty folder, or an earlier result with nothing added, is replaced."""
    path = Path(os.path.expanduser(output))  # noqa: PTH111
    if not path.absolute().parent.is_dir():
        raise FileError(f"{output}: the folder {str(path.parent)!r} does not exist.")
    if path.suffix.lower() in (".csv", ".npz", ".npy", ".txt", ".tsv", ".json", ".xlsx", ".gz"):
        raise FileError(f"{output}: with --scheduler, the output is a folder of Parquet files.")
    names = {entry.name for entry in path.iterdir()} if path.is_dir() else set()
    is_ours = MARKER in names and all(
        re.fullmatch(r"part-\d{6}\.parquet", n) for n in names - {MARKER}
    )
    if path.exists() and not (path.is_dir() and (is_ours or not names)):
        raise FileError(
            f"{output}: exists, and is not just an earlier result. Choose another name."
        )
