import locale
import sys

import pytest
from support import built, succeed


@pytest.fixture(autouse=True)
def own_locale():
    """lib3mf sets the process's locale to C, in which Python takes text for ASCII."""
    before = locale.setlocale(locale.LC_ALL)
    yield
    locale.setlocale(locale.LC_ALL, before)


@pytest.fixture(scope="session")
def scanmend(tmp_path_factory):
    """The package, installed from the built wheel."""
    site = tmp_path_factory.mktemp("site")
    succeed(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, built("*.whl"))
    sys.path.insert(0, str(site))
    import scanmend

    return scanmend
