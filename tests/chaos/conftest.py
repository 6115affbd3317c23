import pytest


@pytest.fixture(params=["sqlite", "redis"])
def store(request, stage):
    return stage.folder / "store.sqlite" if request.param == "sqlite" else stage.redis().url
