import pytest

from tests.chaos.stage import Stage


@pytest.fixture
async def stage(tmp_path):
    async with Stage(tmp_path) as stage:
        yield stage


@pytest.fixture(params=["sqlite", "redis"])
def store(request, stage):
    return stage.folder / "store.sqlite" if request.param == "sqlite" else stage.redis().url
