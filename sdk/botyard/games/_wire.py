"""Protobuf's wire format, for the few messages that are sent with every decision.

Serialised fields can be joined in any order, so such a message is put together from parts that are kept.
That costs a fraction of building it, which would copy every part twice.
"""

from typing import Final


def _varint(value: int) -> bytes:
    """Seven bits to a byte, with the eighth set on all but the last."""
    spelt = []
    while value > 127:
        spelt.append(value & 127 | 128)
        value >>= 7
    spelt.append(value)
    return bytes(spelt)


_SMALL: Final = [_varint(value) for value in range(2048)]


def number(field: int, value: int) -> bytes:
    """A field that holds an integer from 0 up."""
    return _SMALL[field << 3] + (_SMALL[value] if value < 2048 else _varint(value))


def delimited(field: int, body: bytes) -> bytes:
    """A field that holds bytes, text, a message or a packed list."""
    size = len(body)
    return _SMALL[field << 3 | 2] + (_SMALL[size] if size < 2048 else _varint(size)) + body
