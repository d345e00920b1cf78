from casebayes.web.casework.caseload import export
from casebayes.web.core.jobs.queue import Run, task


@task("caseload.export")
def export_cases(run: Run, case_ids: list[int], format: str) -> dict[str, object]:
    data = export.export(run.user, case_ids, format, lambda done: run.progress(done, "Reading the cases"))
    run.progress(1, "Saving the file")
    run.write(export.file_name(format), data)
    return {"message": "The export is ready. It is kept here for a day.", "cases": case_ids}
