"""The audit of past estimates as a document: the usual one, with an account of the cases behind it."""

from dataclasses import dataclass, replace

from casebayes.accuracy.audits.audit import Audit
from casebayes.accuracy.audits.report.audit import audit_document
from casebayes.reporting.document import Block, Document, Heading, Paragraph, Table
from casebayes.reporting.quantities import counted


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What became of each case. The counts after ``cases`` add up to it."""

    horizon: int
    after: int
    cases: int
    too_recent: int
    not_open: int
    without_result: int
    cut_short: int
    intervened: int
    judged: int


def track_record_document(found: Audit, selection: Selection) -> Document:
    horizon, after = counted(selection.horizon, "day"), counted(selection.after, "day")
    fates = {
        "Judged": selection.judged,
        "Got an intervention, so judged apart": selection.intervened,
        f"Too recent: the {horizon} have not run out": selection.too_recent,
        "Not open on the day": selection.not_open,
        f"Closed within the {horizon}, with no incident before": selection.cut_short,
        "Had no result on the day": selection.without_result,
    }
    caption = (
        "Dropping the cases that closed early would make incidents look commoner. So their share passes "
        "to cases of like risk that were followed for longer, and counts of people are weighted."
    )
    account: list[Block] = [
        Heading("Which cases were judged"),
        Paragraph(
            f"Each case counts once, by the estimate that stood {after} after its first, exactly as it was "
            f"given. The outcome is a recorded incident in the next {horizon}, while the case was open."
        ),
        Table(
            ("Cases", "Number"),
            [(fate, f"{count:,}") for fate, count in fates.items() if count],
            (1,),
            caption if selection.cut_short else "",
        ),
    ]
    document = audit_document(found)
    first = next(at for at, block in enumerate(document.blocks) if isinstance(block, Heading))
    return replace(
        document,
        title="Audit of past estimates",
        subtitle=f"{selection.judged:,} of {counted(selection.cases, 'case')}, over a horizon of {horizon}",
        blocks=[*document.blocks[:first], *account, *document.blocks[first:]],
    )
