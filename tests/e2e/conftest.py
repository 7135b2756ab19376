import os
import tempfile
from pathlib import Path

import pytest
from applications import Installed

# The same device whatever else is installed.
os.environ.setdefault("OCL_ICD_VENDORS", "pocl.icd")


@pytest.fixture(scope="session")
def installed():
    """An installed copy of kerf that has since been moved."""
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other users
        os.chmod(folder, 0o755)
        yield Installed(Path(folder))
