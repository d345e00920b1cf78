"""A damaged file gives an InputError or sound figures, and nothing else."""

import copy
import io
import json
import random
import re
import tomllib
import zipfile
from contextlib import suppress
from datetime import date
from functools import reduce
from operator import getitem

import polars as pl
import pytest
import tomlkit

import casebayes
from casebayes.decision.policy import parse_policy
from casebayes.model import parse_model
from casebayes.model.instrument import example_text, parse_instrument
from casebayes.tables import Upload, table_bytes
from casebayes.tables.frames import reading_parquet

ROUNDS = 80
AS_OF = "2026-06-30"
SCRAPS = [
    b"",
    b"\0",
    b'"',
    b"'",
    b",",
    b";",
    b"\n",
    b"\r",
    b"\t",
    b"=",
    b"[",
    b"}",
    b"<",
    b".",
    b"-",
    b"\xff\xfe",
]
SCRAPS += [b"nan", b"inf", b"1e999", b"1e-320", b"9" * 30, b"null", b"0", "٣\u202e😀".encode()]
VALUES = [
    0,
    1,
    -1,
    0.0,
    1.0,
    1e-300,
    1e-12,
    1e12,
    10**18,
    float("nan"),
    float("inf"),
    True,
    "",
    "x",
    "default",
]
VALUES += [[], [0.5], ["x"], [[]], {}, {"x": 1}, {"default": 0.0}, {"default": 1.0}, date(2026, 1, 1)]


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data))
        data[at : at + chance.choice([0, 1, 1, 2, 9])] = chance.choice([*SCRAPS, chance.randbytes(2)])
    return bytes(data)


def damaged_inside(workbook, chance):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook)) as sound, zipfile.ZipFile(result, "w") as changed:
        target = chance.choice([part for part in sound.namelist() if re.search("sheet|Strings|book", part)])
        for part in sound.namelist():
            changed.writestr(part, damaged(sound.read(part), chance) if part == target else sound.read(part))
    return result.getvalue()


def slots(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from slots(data[key])


def variants_of(text):
    """Some with their bytes damaged, and more with one value changed or gone, which get further."""
    chance, sound = random.Random(0), tomllib.loads(text)
    for _ in range(ROUNDS // 2):
        yield damaged(text.encode(), chance).decode(errors="replace")
    for _ in range(ROUNDS):
        data = copy.deepcopy(sound)
        holder, key = chance.choice(list(slots(data)))
        if chance.random() < 0.1:
            del holder[key]
        else:
            holder[key] = chance.choice(VALUES[:8] if chance.random() < 0.6 else VALUES)
        yield tomlkit.dumps(data)


def count_accepted(use, inputs):
    accepted = 0
    for one in inputs:
        with suppress(casebayes.InputError):
            json.dumps(use(one), allow_nan=False, default=str)
            accepted += 1
    return accepted


def figures(reports, model):
    assessment = casebayes.assess(reports, model, as_of=AS_OF)
    assert all(result.error or 0 <= result.risk <= 1 for result in assessment)
    return assessment.to_dict()


@pytest.mark.parametrize(
    ("ending", "damage"),
    [*((ending, damaged) for ending in ("csv", "tsv", "jsonl", "parquet", "xlsx")), ("xlsx", damaged_inside)],
)
def test_tables(examples, ending, damage):
    model, chance = casebayes.load_model(examples / "worked.toml"), random.Random(0)
    sound = table_bytes(pl.read_csv(examples / "worked.csv"), ending)
    files = [Upload(f"reports.{ending}", damage(sound, chance)) for _ in range(ROUNDS // 2)]
    assert count_accepted(lambda file: figures(file, model), files) < len(files)


def test_a_panic_in_the_parquet_reader_is_a_refusal():
    with pytest.raises(casebayes.InputError, match="it is damaged"), reading_parquet("a.parquet"):
        raise pl.exceptions.PanicException


def test_models(examples):
    reports, texts = pl.read_csv(examples / "worked.csv"), variants_of((examples / "worked.toml").read_text())
    assert count_accepted(lambda text: figures(reports, parse_model(text)), texts) > 5


FORMAT_2_KEYS = {
    "signals.assault": "given given.settled most_per_period complete incident harm red_flag prompt weight",
    "regimes.violent": "scales scales.assault scale_weight",
    "circumstances.hearing": "rates rates.fixated rates.fixated.escalating pace incidents lasts_days weight",
    "circumstances.custody": "restrains red_flag prompt",
    "weights": "scales circumstances",
}


@pytest.mark.parametrize("part", FORMAT_2_KEYS)
def test_the_keys_of_events_and_circumstances(examples, part):
    sound = tomllib.loads((examples / "lives.toml").read_text()) | {"weights": {"stays": 15}}
    reports = pl.read_csv(examples / "lives.csv", infer_schema=False)

    def variant(path, value):
        *tables, key = path.split(".")
        reduce(getitem, tables, data := copy.deepcopy(sound))[key] = value
        return tomlkit.dumps(data)

    def use(text):
        model = parse_model(text)
        drawn = casebayes.simulate(model, 3, 60, 0, "2026-01-05").reports
        return figures(reports, model), figures(drawn, model), len(drawn)

    values = [*VALUES, 1000, 1e-6, 1e6, False]
    texts = [variant(f"{part}.{key}", value) for key in FORMAT_2_KEYS[part].split() for value in values]
    assert 5 < count_accepted(use, texts) < len(texts)


def test_policies(examples):
    assessment = casebayes.assess(examples / "worked.csv", examples / "worked.toml", as_of=AS_OF)

    def decide(text):
        policy = parse_policy(text)
        plan = casebayes.allocate(assessment, policy, what_ifs=False)
        assert plan.expected_loss >= 0
        return plan.to_dict(), casebayes.advise(assessment, "silent", policy).to_dict()

    enquiry = '[enquiries.ask]\nsignal = "calls"\ncredibility = 0.9\ncoverage = 0.5\ncost = 0.1\n'
    assert count_accepted(decide, variants_of((examples / "worked.policy.toml").read_text() + enquiry)) > 5


def test_instruments():
    assert count_accepted(lambda text: parse_instrument(text).model_dump(), variants_of(example_text())) > 5
