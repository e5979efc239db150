import sys

import pytest
from support import built, succeed


@pytest.fixture(scope="session")
def scanmend(tmp_path_factory):
    """The package, installed from the built wheel."""
    site = tmp_path_factory.mktemp("site")
    succeed(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, built("*.whl"))
    sys.path.insert(0, str(site))
    import scanmend

    return scanmend
