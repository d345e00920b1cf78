"""What scripts rely on: the documented keys, JSON alone on standard output, and never a traceback."""

import json
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from casebayes.cli import app
from tests.manual.pages import PAGES

WORKED = "worked.csv --model worked.toml --as-of 2026-06-30"
SOUND = {
    "assess": WORKED,
    "explain": f"{WORKED} --case silent",
    "doubt": f"{WORKED} --case silent --draws 100",
    "advise": f"{WORKED} --policy worked.policy.toml --case silent",
    "allocate": f"{WORKED} --policy worked.policy.toml",
    "landscape": f"{WORKED} --history 0",
    "threshold": "--d-prime 2 --base-rate 0.01 --miss-cost 10",
    "adapt": "--d-prime 2 --base-rate 0.01 --miss-cost 10",
    "invert": "--base-rate 0.01 --trait-given-case 0.7 --trait-rate 0.1",
    "risk-groups": "people.csv --group area --outcome harm",
    "audit": "people.csv --score score --outcome harm",
    "simulate": "--model worked.toml --cases 2 --days 20 --out drawn.csv",
    "fit": f"{WORKED} --out fitted.toml --max-steps 2 --hold signals,tasks,concealable,next",
    "compare": f"{WORKED} --model worked.toml --as-given",
    "stages": "people.csv",
    "backtest": WORKED,
    "stress": "--model worked.toml --cases 100 --days 7 --level 0.5",
    "model describe": "worked.toml",
    "model diff": "worked.toml worked.toml",
    "model card": "worked.toml --cases 0",
}
ODD = ["", "-1", "nan", "9" * 30, "[/x]\x1b=\udcff:1"]
# These name a cluster to connect to, or are the same code in every command.
LEFT_OUT = {"--scheduler", "--format", "--encoding", "--date-order", "--decimal", "--sheet", "--column"}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, examples):
    monkeypatch.chdir(tmp_path)
    for file in examples.iterdir():
        Path(file.name).write_bytes(file.read_bytes())
    Path("people.csv").write_text("score,harm,area\n1,no,N\n2,no,S\n3,yes,N\n2,yes,S\n1,no,S\n")


def options_of(name):
    command = get_command(app)
    for word in name.split():
        command = command.commands[word]
    left_out = {"--scheduler", "--format"} if name == "assess" else LEFT_OUT
    options = [one for one in command.params if one.param_type_name == "option" and not one.is_flag]
    return [one for one in options if one.opts[0] not in left_out]


@pytest.mark.parametrize("name", SOUND)
def test_odd_values_give_a_result_or_a_message(run, name):
    sound = [*shlex.split(f"{name} {SOUND[name]}"), "--format", "json"]
    assert run(*sound).status in (0, 1)
    for option in options_of(name):
        for value in ODD:
            given = [option.opts[0], *[value] * option.nargs]
            finished = run(*sound, *given)
            if finished.status == 2:
                assert (finished.out, "Error" in finished.err) == ("", True), given
            else:
                assert isinstance(json.loads(finished.out, parse_constant=pytest.fail), dict), given
            assert "\x1b" not in finished.out + finished.err, given


KEYS = dict(
    re.findall(
        r"^\| `(\w+)` \| (`.*`) \|$", PAGES["docs/reference/commands.md"].read_text("utf-8"), re.MULTILINE
    )
)


@pytest.mark.parametrize(
    "name", ["assess", "explain", "allocate", "threshold", "invert", "audit", "fit", "stages"]
)
def test_the_documented_keys_are_there(run, name):
    printed = run(*shlex.split(f"{name} {SOUND[name]} --format json")).json
    for key in re.findall("`(.*?)`", KEYS[name]):
        listing, _, inner = key.rpartition("[].")
        assert inner in (printed[listing][0] if listing else printed), key
