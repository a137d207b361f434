"""Every command explains itself, with examples that it accepts."""

import shlex

import pytest

from ccrawl_assets.cli.parser import build_parser, parse
from ccrawl_assets_tests.released.names import flags

COMMANDS = sorted({"", "markdown", "classifier", "fields"} | {f.rpartition(" ")[0] for f in flags(build_parser())})


@pytest.mark.parametrize("command", COMMANDS)
def test_help_is_printed_and_its_examples_parse(command, capsys):
    with pytest.raises(SystemExit) as ended:
        parse([*command.split(), "--help"])
    printed = capsys.readouterr().out
    assert ended.value.code == 0 and printed.startswith(f"usage: ccrawl-assets {command}")
    assert "%%" not in printed and "option_strings" not in printed
    for example in printed.partition("examples:\n")[2].splitlines():
        assert parse(shlex.split(example)[1:]).handler
