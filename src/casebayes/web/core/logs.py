"""Server logs that say where a fault happened and never what the data were."""

import logging
import traceback


class ImpersonalFormatter(logging.Formatter):
    """Writes a message without its arguments, and exceptions without their text.

    Either can quote a name or a note, and a log file is beyond the reach of erasure.
    """

    def format(self, record: logging.LogRecord) -> str:
        match = getattr(getattr(record, "request", None), "resolver_match", None)
        message = f"failed to answer /{match.route}" if match else str(record.msg)
        lines = [f"{self.formatTime(record)} {record.levelname} {record.name}: {message}\n"]
        error = record.exc_info[1] if record.exc_info else None
        seen: list[BaseException] = []
        while error is not None and error not in seen:
            seen.append(error)
            lines += [f"{type(error).__qualname__}, raised at\n", *traceback.format_tb(error.__traceback__)]
            error = error.__cause__ or error.__context__
        return "".join(lines).rstrip()
