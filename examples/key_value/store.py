"""A key-value store. A write that names a version succeeds only if the key still has that version."""

import secrets


class Conflict(Exception):
    pass


class Store:
    def __init__(self) -> None:
        self._entries: dict[str, dict[str, str]] = {}

    def _check(self, key: str, version: str | None) -> None:
        if version is not None and version != self._entries.get(key, {}).get("version"):
            raise Conflict(f"{key} has another version")

    def get(self, key: str, *_: object) -> dict[str, str] | None:
        return self._entries.get(key)

    def put(self, key: str, value: str, version: str | None) -> dict[str, str]:
        self._check(key, version)
        self._entries[key] = {"value": value, "version": secrets.token_hex(4)}
        return {"version": self._entries[key]["version"]}

    def delete(self, key: str, _: object, version: str | None) -> bool:
        self._check(key, version)
        return self._entries.pop(key, None) is not None
