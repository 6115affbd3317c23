"""A view as text, for a game that does not describe its own."""

import json
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message


def fields_text(view: Message) -> str:
    """One field on each line. They are sorted, because a Struct's order differs between processes."""
    data = MessageToDict(view, always_print_fields_with_no_presence=True, preserving_proto_field_name=True)
    fields = data if isinstance(data, dict) else {"view": data}
    return "\n".join(
        f"{name}: {json.dumps(_whole(value), ensure_ascii=False, sort_keys=True)}"
        for name, value in sorted(fields.items())
    )


def _whole(value: Any) -> Any:
    """A Struct holds every number as a float."""
    if isinstance(value, dict):
        return {key: _whole(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_whole(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
