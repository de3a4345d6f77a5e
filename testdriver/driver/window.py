"""How many tests one process may hold at once."""

_LARGEST = 8192
_MOST_BYTES = 8 << 20
# An executor that buffers costs a start for each window, so it gets larger ones.
_BUFFERED_FACTOR = 8
_QUICK_SECONDS, _SLOW_SECONDS = 0.02, 0.1


class Window:
    """A lone job sends ahead freely. Jobs that share a suite hold only moments of work, so they end together."""

    def __init__(self, shared: bool, test_bytes: int) -> None:
        self._shared = shared
        self._largest = max(2, min(_LARGEST, _MOST_BYTES // test_bytes))
        self.size = 1 if shared else self._largest

    def refilled_after(self, seconds: float) -> None:
        if seconds < _QUICK_SECONDS or not self._shared:
            self.size = max(self.size, min(2 * self.size, self._largest))
        elif seconds > _SLOW_SECONDS:
            self.size = max(1, self.size // 2)

    def buffered_batch_took(self, seconds: float, limit: float) -> None:
        """Each batch costs a start, and has to fit into the time limit as a whole."""
        if seconds < min(0.5, limit / 8):
            self.size = min(4 * self.size, _BUFFERED_FACTOR * self._largest)
        elif seconds > limit / 2:
            self.size = max(1, self.size // 2)

    def process_left_after(self, answered: int) -> None:
        self.size = max(1, min(self.size, 2 * answered))
