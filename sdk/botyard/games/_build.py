"""How this installation was built."""

from importlib.machinery import ExtensionFileLoader

from botyard.games import _state


def is_compiled() -> bool:
    """Whether mypyc compiled the engines. It compiles all of them or none."""
    return isinstance(_state.__loader__, ExtensionFileLoader)
