"""Messages between processes: JSON, with bytes under the key "blob"."""

import json
import struct
from typing import IO, Any

LARGEST_MESSAGE = 2**28
_SIZES = struct.Struct("<QQ")

Message = dict[str, Any]


class Broken(Exception):
    """The other side is gone, or has sent what is no message."""


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.incoming, self.outgoing = incoming, outgoing

    def send(self, message: Message) -> None:
        blob = message.get("blob", b"")
        text = json.dumps({key: value for key, value in message.items() if key != "blob"}).encode()
        try:
            self.outgoing.write(_SIZES.pack(len(text), len(blob)) + text)
            self.outgoing.write(blob)
            self.outgoing.flush()
        except (OSError, ValueError):
            raise Broken from None

    def receive(self) -> Message:
        try:
            text, blob = _SIZES.unpack(self.incoming.read(_SIZES.size))
            if text + blob > LARGEST_MESSAGE:
                raise Broken
            return {**json.loads(self.incoming.read(text)), "blob": self.incoming.read(blob)}
        except (OSError, ValueError, TypeError, RecursionError, struct.error):
            raise Broken from None
