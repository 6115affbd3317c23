"""The `botyard` command, but its node hosts no matches. So its bots all play on other nodes."""

from functools import partial
from unittest.mock import patch

from botyard_server.cli.main import main
from botyard_server.node import NodeSettings

if __name__ == "__main__":
    with patch("botyard_server.node.NodeSettings", partial(NodeSettings, plays=False)):
        main()
