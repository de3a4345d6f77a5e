import pytest

from testdriver.core.exactjson import dumps
from testdriver.core.ranges import as_ranges, positions_in


@pytest.mark.parametrize("positions", [[], [0, 1, 2, 7], [number for number in range(30_000) if number % 3]])
def test_written_ranges_give_their_positions_back(positions):
    assert list(positions_in(dumps(as_ranges(positions)))) == positions
