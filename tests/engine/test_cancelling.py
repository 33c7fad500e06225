import asyncio
import contextlib

from stoker.engine.cancelling import cancel_all


async def test_a_task_that_outlives_one_cancellation_is_stopped_all_the_same():
    async def patient():
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        await asyncio.Event().wait()

    task = asyncio.create_task(patient())
    await asyncio.sleep(0)

    await cancel_all(task)

    assert task.cancelled()
