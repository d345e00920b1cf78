"""Every study. An entry here gives a public function its command, and its page in the web app."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

Section = Literal["cases", "accuracy", "models", "model"]


@dataclass(frozen=True)
class Study:
    """A function that ``casebayes`` exports, whose parameters are marked with ``Param``."""

    function_name: str
    section: Section | None
    """Where its command is listed: ``model`` is under ``casebayes model``, and ``None`` is nowhere."""
    help: str = ""
    title: str = ""
    """Its name among the web app's studies of a model. Without one it has no page there."""
    question: str = ""
    makes_model: bool = False
    """Whether its result has ``to_toml()``, which the command writes and the page offers as a draft."""

    @property
    def function(self) -> Callable[..., Any]:
        """Imported on demand, so that listing the commands loads neither Numba nor Polars."""
        function: Callable[..., Any] = getattr(import_module("casebayes"), self.function_name)
        return function


STUDIES = {
    "doubt": Study(
        "doubt",
        "cases",
        "Rank the assumptions that a risk and the advice hang on.",
        "Assumptions",
        "Which numbers do the open cases’ risks and advice hang on most?",
    ),
    "threshold": Study(
        "threshold",
        "accuracy",
        "Show what a threshold would cost, or find the best one.\n\n"
        "Say how good the score is with --d-prime, --auc or --counts. Or leave those out and give two of\n"
        "--hit-rate (or --miss-rate), --false-alarm-rate and --ppv, to find the d′ that they need.",
    ),
    "adapt": Study(
        "adaptation",
        "accuracy",
        "Show what happens to a threshold if attackers adapt.\n\nGive any share as a range, such as "
        "--mimic 0:0.4, to find the threshold that does best in the worst case.",
    ),
    "invert": Study(
        "invert",
        "accuracy",
        "Set P(trait | offence) beside P(offence | trait).\n\n"
        "Give rates (--base-rate, --trait-given-case and --trait-rate) or counts (--population, --cases,\n"
        "--with-trait and --cases-with-trait).",
    ),
    "risk-groups": Study(
        "risk_groups",
        "accuracy",
        "Show which of an instrument's risk groups justify action.\n\nFILE has the columns group, "
        "with_outcome, and without_outcome or total. For a file with a row for each\n"
        "person, name its columns with --group and --outcome.",
    ),
    "audit": Study("audit", "accuracy", "Audit a risk instrument: does it work, and for whom?"),
    "learn": Study(
        "learn",
        "models",
        "Learn a model from a unit's own log, and check it against a count of records.",
        "Learn from our records",
        "What model do our own records give, and does it beat counting them? The result can become a draft.",
        makes_model=True,
    ),
    "fit": Study(
        "fit",
        "models",
        "Learn a model's numbers from case histories.",
        "Fit",
        "What do past cases say the numbers should be? The result can become a draft.",
        makes_model=True,
    ),
    "compare": Study(
        "compare",
        "models",
        "Score rival models on the same case histories.",
        "Comparison",
        "Which of several models explains the same cases best?",
    ),
    "backtest": Study(
        "backtest",
        "models",
        "Replay history as it was known, and judge the warnings.",
        "Backtest",
        "Replaying history as it was known, how well would it have warned?",
    ),
    "stress": Study(
        "stress",
        "models",
        "Measure the cost of concealment, decoys and lost channels.",
        "Stress test",
        "How much is lost if signs are hidden, reports planted or a source dries up?",
    ),
    "stages": Study(
        "stages",
        "models",
        "Find from data which situations share their chances.\n\nFILE holds paths, with a column for each "
        "step in order of events; or state histories, with the columns\n"
        "case, date and state, from which a model is learned.",
        "Stages from paths",
        "In a table of paths, which situations lead on alike?",
    ),
    "structure": Study(
        "learn_structure",
        None,  # The stages command runs it, when the file holds histories.
        title="Model from histories",
        question="What stages, moves and stays do dated histories show? The result can become a draft.",
        makes_model=True,
    ),
    "describe": Study(
        "describe_model", "model", "Read a model back as plain statements to dispute, with what they imply."
    ),
    "diff": Study("diff_models", "model", "Say in plain words how one model differs from another."),
    "card": Study(
        "model_card",
        "model",
        "Run a model's checks, and write its card: purpose, sources, results and limits.",
    ),
}
