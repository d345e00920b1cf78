import tomllib

import pytest

from casebayes.model import build_model


@pytest.fixture
def worked(examples):
    """The worked example's tables, to edit."""
    return tomllib.loads((examples / "worked.toml").read_text())


@pytest.fixture(scope="session")
def lively(examples):
    """The worked example, with incidents and disguise common enough to test."""
    model = tomllib.loads((examples / "worked.toml").read_text())
    for name, prior in {"disengaged": 0.5, "motivated": 0.35, "preparing": 0.15}.items():
        model["states"][name]["prior"] = prior
    model["states"]["motivated"]["next"] = {"preparing": 0.6, "disengaged": 0.4}
    for name, prior in {"typical": 0.4, "fast": 0.2, "concealing": 0.4}.items():
        model["regimes"][name]["prior"] = prior
    return build_model(model)
