import json
from collections.abc import Callable

from casebayes.reporting.result import Result

FORMATS: dict[str, Callable[[Result], bytes]] = {
    "pdf": lambda found: found.to_pdf(),
    "html": lambda found: found.to_html().encode(),
    "json": lambda found: json.dumps(found.to_dict(), allow_nan=False, indent=1).encode(),
}
