"""The circumstances in force, asked of one day at a time."""


def is_circumstance(row):
    return row.signal.startswith("circumstance:")


def restraints(model):
    return {name for name, about in model.get("circumstances", {}).items() if about.get("restrains")}


def is_ignored(model, row, as_of):
    """Whether it starts a restraint that is not known to hold."""
    unsure = row.date > as_of or row.recorded < row.date or row.credibility < model["default_credibility"]
    return row.value == "start" and row.signal.removeprefix("circumstance:") in restraints(model) and unsure


def latest_starts(model, rows, day, as_of):
    """Each circumstance in force on the day, with the date of the start that puts it in force."""
    found = {}
    for name, about in model.get("circumstances", {}).items():
        own = [row for row in rows if row.signal == f"circumstance:{name}" and row.date <= day]
        own = [row for row in own if not is_ignored(model, row, as_of)]
        winner = "stop" if about.get("restrains") else "start"
        latest = max(own, key=lambda row: (row.date, row.value == winner), default=None)
        if latest and latest.value == "start" and (day - latest.date).days < about.get("lasts_days", 10**9):
            found[name] = latest.date
    return found


def is_restrained(model, rows, day):
    """For a day that has come."""
    return bool(restraints(model) & latest_starts(model, rows, day, day).keys())
