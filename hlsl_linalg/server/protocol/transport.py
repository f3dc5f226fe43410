"""JSON-RPC messages on a pair of streams. pygls's reader wants headers in one letter case, and is silent on errors."""

import json
import re
from collections.abc import Iterator
from enum import IntEnum
from typing import Any, BinaryIO

Json = dict[str, Any]

# Not anchored, so that a body without a length does not take the next message with it.
_LENGTH = re.compile(rb"(?i)content-length[ \t]*:[ \t]*(\d{1,9})\s*$")


class ErrorCode(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    NOT_INITIALIZED = -32002
    CANCELLED = -32800
    CONTENT_MODIFIED = -32801
    REQUEST_FAILED = -32803


class ProtocolError(Exception):
    def __init__(self, code: ErrorCode, message: str, id: object = None) -> None:
        super().__init__(message)
        self.code = code
        self.id = id


def read_messages(stream: BinaryIO) -> Iterator[Json | ProtocolError]:
    length, has_headers = None, False
    for line in stream:
        if line.strip():
            has_headers = True
            length = int(match[1]) if (match := _LENGTH.search(line)) else length
        elif length is not None:
            yield _message(stream.read(length))
            length, has_headers = None, False
        elif has_headers:
            yield ProtocolError(ErrorCode.PARSE_ERROR, "the message has no Content-Length")
            has_headers = False


def _message(body: bytes) -> Json | ProtocolError:
    try:
        message = json.loads(body)
    except (ValueError, RecursionError) as error:
        return ProtocolError(ErrorCode.PARSE_ERROR, f"the message is not JSON: {error}")
    if not isinstance(message, dict) or not isinstance(message.get("id"), int | str | None):
        return ProtocolError(ErrorCode.INVALID_REQUEST, "a message is an object, and its id a number or a string")
    is_response = "method" not in message and ("result" in message or "error" in message)
    if message.get("jsonrpc") != "2.0" or not (is_response or isinstance(message.get("method"), str)):
        return ProtocolError(ErrorCode.INVALID_REQUEST, "this is no JSON-RPC 2.0 message", message.get("id"))
    return message


def member(value: object, *keys: str) -> Any:
    """What lies at these keys of nested objects, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


class Output:
    """With `write` and `close`, it is also pygls's writer."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def write(self, data: bytes) -> None:
        self._stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(data), data))
        self._stream.flush()

    def close(self) -> None:
        self._stream.close()

    def send(self, **message: object) -> None:
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def refuse(self, id: object, code: ErrorCode, reason: str) -> None:
        self.send(id=id, error={"code": code, "message": reason})
