"""A node crashes or freezes at one step of archiving, before or after that step takes effect."""

import asyncio

from tests.simulation.archive import STEPS

WEIGHT = 12


async def inflict(world):
    random = world.random
    node = await world.node_at(step := random.choice(STEPS), seconds=15)
    await asyncio.sleep(random.choice((0, 0.004, 0.05)) * random.random())
    if not (node and node.is_running):
        return
    world.counts[f"crashes and freezes while {step}"] += 1
    if random.random() < 0.7:
        world.count("crashes", node.process.name)
        node.crash()
        await asyncio.sleep(3 * random.random())
        world.start_node(replacing=node)
    else:
        world.count("freezes", node.process.name)
        node.freeze()
        await asyncio.sleep(20 * random.random())
        node.thaw()
