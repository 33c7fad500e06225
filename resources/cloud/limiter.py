"""How many calls one service is sent at once."""

import asyncio
from collections import deque


class Limiter:
    """Halves when the service is under pressure, and grows back by one for each round of good answers."""

    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self.limit = float(ceiling)
        self._running = 0
        self._round = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def acquire(self) -> int:
        """Wait for a turn. The result is handed to `release`."""
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self._running -= 1
                self._admit()
            raise
        return self._round

    def release(self, began_in_round: int, *, pressure: bool) -> None:
        if not pressure:
            self.limit = min(self.ceiling, self.limit + 1 / self.limit)
        elif began_in_round == self._round:  # calls that were in flight together count as one complaint
            self.limit = max(1, self.limit / 2)
            self._round += 1
        self._running -= 1
        self._admit()

    def _admit(self) -> None:
        while self._waiting and self._running < int(self.limit):
            turn = self._waiting.popleft()
            if not turn.cancelled():
                self._running += 1
                turn.set_result(None)
