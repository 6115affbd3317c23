from tests.chaos.conftest import stage

__all__ = ["stage"]
