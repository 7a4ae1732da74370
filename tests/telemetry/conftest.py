from contextlib import ExitStack

import pytest

from kspfly.rpc.serving import ServeSettings, start_bridge


@pytest.fixture
def server(tmp_path):
    """A bridge in this process that also offers the parade task."""
    settings = ServeSettings(
        listen="127.0.0.1:0", log_dir=tmp_path / "logs", tasks={"parade": "recorded:Parade"}
    )
    with ExitStack() as cleanup:
        yield start_bridge(settings, cleanup)
