"""Long names made short, and still told apart."""

import zlib


def short_name(name: str, limit: int = 60) -> str:
    """Both ends, since commands differ at their ends, and a checksum for those that differ only in between."""
    if len(name) <= limit:
        return name
    checksum = f" #{zlib.crc32(name.encode(errors='surrogatepass')):08x}"
    room = limit - len(checksum) - 1
    return f"{name[: room // 3]}…{name[room // 3 - room :]}{checksum}"
