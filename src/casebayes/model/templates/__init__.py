"""The bundled starting points."""


def template_names() -> list[str]:
    return []


def template_text(name: str) -> str:
    raise KeyError(name)
