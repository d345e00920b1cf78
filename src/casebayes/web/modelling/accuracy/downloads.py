from collections.abc import Callable

from casebayes.reporting.result import Result
from casebayes.reporting.serialisation import to_json

FORMATS: dict[str, Callable[[Result], bytes]] = {
    "pdf": lambda found: found.to_pdf(),
    "html": lambda found: found.to_html().encode(),
    "json": lambda found: to_json(found.to_dict(), indent=1).encode(),
}
