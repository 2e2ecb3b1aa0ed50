"""What the interoperability tests share."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def gatewatch() -> Path:
    """The path of the binary under test."""
    if binary := os.environ.get("GATEWATCH_BINARY"):
        return Path(binary)
    pytest.exit("start this suite with interop/run, or set GATEWATCH_BINARY", returncode=2)
