"""JSON-RPC 2.0 for a server whose methods take named parameters. No I/O."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from testdriver.core.exactjson import dumps_ascii, loads
from testdriver.core.text import show_value

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603
MOST_IN_A_BATCH = 100

Method = Callable[[Any], Awaitable[Any]]


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.fields = {"code": code, "message": message} | ({} if data is None else {"data": data})

    def reply(self, request_id: Any = None) -> dict[str, Any]:
        return {"jsonrpc": "2.0", "id": request_id, "error": self.fields}


async def _answer_one(request: Any, methods: Mapping[str, Method]) -> dict[str, Any] | None:
    if not isinstance(request, dict) or type(request.get("id")) not in (str, int, float, type(None)):
        return RpcError(INVALID_REQUEST, "a request is an object, and its id a string or a number").reply()
    name, params, request_id = request.get("method"), request.get("params"), request.get("id")
    # Some clients, such as rpc-websockets, send null for none.
    params = {} if params is None else params
    if request.get("jsonrpc") != "2.0" or not isinstance(name, str) or not isinstance(params, dict | list):
        problem = 'a request has "jsonrpc": "2.0" and a "method"; "params", if there, is an object'
        return RpcError(INVALID_REQUEST, problem).reply(request_id)
    try:
        if name not in methods:
            raise RpcError(METHOD_NOT_FOUND, f"no method {show_value(name, 80)}; there are {', '.join(methods)}")
        reply = {"jsonrpc": "2.0", "id": request_id, "result": await methods[name](params)}
    except RpcError as error:
        reply = error.reply(request_id)
    return reply if "id" in request else None


async def _answer_all(message: str | bytes, methods: Mapping[str, Method]) -> Any:
    try:
        request = loads(message.encode() if isinstance(message, str) else message)
    except ValueError as error:
        return RpcError(PARSE_ERROR, f"invalid JSON: {error}").reply()
    if not isinstance(request, list):
        return await _answer_one(request, methods)
    if not 1 <= len(request) <= MOST_IN_A_BATCH:
        return RpcError(INVALID_REQUEST, f"a batch holds 1 to {MOST_IN_A_BATCH} requests").reply()
    return [reply for item in request if (reply := await _answer_one(item, methods))]


async def answer(message: str | bytes, methods: Mapping[str, Method]) -> str | None:
    """None if the message held only notifications."""
    reply = await _answer_all(message, methods)
    return dumps_ascii(reply).decode() if reply else None
