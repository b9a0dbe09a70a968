import json

import pytest
from pydantic import RootModel

from flowhand.errors import Failure, SetupError
from flowhand.flows.export import read_export
from flowhand.intent.commands import parse_command
from flowhand.protocol.decoding import Limits, Payload
from flowhand.userjson import MAX_DEPTH, BadJson, parse, read_file

NODE = {"id": "a", "type": "inject", "name": "NaN ] Küche", "x": 1.5}
Anything = RootModel[object]


def request(text):
    return Payload(text.encode(), Limits(2**22, 10**6, 64)).body("turn")


@pytest.mark.parametrize(
    "saved",
    ["{}", "\ufeff{}", "```json\r\n{}\r\n```\r\n", "\ufeff```\n{}```", "\u00a0\n{}\u3000"],
)
def test_every_way_in_reads_a_text_as_people_save_it(saved, tmp_path):
    text = saved.format(json.dumps([NODE], ensure_ascii=False))
    (path := tmp_path / "file.json").write_bytes(text.encode())
    assert read_file(path, Anything).root == [NODE]
    assert read_export(text) == [NODE]
    assert parse_command(f"@tools:a|{text}").arguments == [NODE]
    assert request(json.dumps({"message": "Hi", "flowData": text}))["flowData"] == [NODE]
    assert request(saved.format(json.dumps({"message": "Hi", "flowData": [NODE]})))["flowData"] == [NODE]


@pytest.mark.parametrize(
    ("value", "kind", "column"),
    [
        ("1 2", "syntax", 8),
        ("NaN", "number", 6),
        ("-Infinity", "number", 6),
        ("1e999", "number", 6),
        ("9" * 5000, "number", 6),
        ("[" * MAX_DEPTH + "]" * MAX_DEPTH, "depth", 5 + MAX_DEPTH),
        ("[" * 100_000, "depth", 5 + MAX_DEPTH),
    ],
    ids=lambda value: str(value)[:9],
)
def test_a_fault_has_its_line_and_column(value, kind, column, tmp_path):
    text = f'\ufeff```json\n{{"a": "NaN [[",\n"b": {value}}}\n```'
    with pytest.raises(BadJson) as caught:
        parse(text)
    assert (caught.value.kind, caught.value.line, caught.value.column) == (kind, 3, column)
    (path := tmp_path / "file.json").write_bytes(text.encode())
    with pytest.raises(SetupError, match=f"line 3: not valid JSON: .* column {column}$"):
        read_file(path, Anything)
    for read in (read_export, lambda text: parse_command(f"@tools:a|{text}")):
        with pytest.raises(Failure):
            read(text)


@pytest.mark.parametrize("depth", [64, 199, 500, 100_000])
def test_a_field_given_as_text_is_held_to_the_depth_too(depth):
    with pytest.raises(Failure):
        request(json.dumps({"message": "Hi", "flowData": "[" * depth + "]" * depth}))


def test_half_a_surrogate_pair_in_a_field_given_as_text_is_refused():
    for text in ('{"a": "\\ud83d"}', '{"\\ud83d": 1}', '{"a": {"\\ud83d": 1}}'):
        with pytest.raises(Failure):
            request(json.dumps({"message": "Hi", "dynamicData": text}))
