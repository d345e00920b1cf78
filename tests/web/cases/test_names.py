import pytest

from casebayes.web.cases.names import NameFinder


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "Zoë O'Hara",
            "Straße: ZOE O’HARA, or O'Hara, Zoe\u0308.",
            [("ZOE O’HARA", True), ("O'Hara, Zoe\u0308", True)],
        ),
        ("Pat OConnor", "Pat O’Connor’s van; o'connor", [("Pat O’Connor", True), ("o'connor", False)]),
        ("Pat O'Connor", "Pat OConnor; O Connor, Pat", [("Pat OConnor", True), ("O Connor, Pat", True)]),
        ("Sam Roberts", "Sam Robert's dog", [("Sam", False)]),
        ("Jo Shell", "She'll come", []),
        ("The Fox", "the fox’s friend is no foxglove; the end", [("the fox", True)]),
        ("Ann Maple", "Near Maple Road, annually", [("Maple", False)]),
        ("Will Fictive", "It will not help Will.", [("Will", False)]),
        ("李小龙", "我担心李小龙的计划", [("李小龙", True)]),
        ("सीता वर्मा", "कल सीता वर्मा आई", [("सीता वर्मा", True)]),
        ("", "See n-0012, not N-00123 or 12.", [("n-0012", True)]),
    ],
)
def test_names_and_references_are_found_as_people_write_them(name, text, expected):
    found = NameFinder([name], ["N-0012", "12"]).find(text)
    assert [(text[each.start : each.end], each.is_full) for each in found] == expected
