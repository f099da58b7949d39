import pytest

from plyforge.records.results import standard_sgf_result
from plyforge.records.times import AmbiguousDateError, standard_date


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-19", "2024/3/19", "20240319", "2024年3月19日(火)", "２０２４．０３．１９"),
        *("19.03.2024", "19/03/2024", "3/19/2024", "19 March 2024", "Mar 19th, 2024"),
        *("Tuesday, 19-Mar-2024", "2024년 3월 19일"),
    ],
)
def test_dates(text):
    assert standard_date(text, ".") == "2024.03.19"


@pytest.mark.parametrize(
    ("text", "separator", "meant"),
    [
        ("1988", ".", "1988.??.??"),
        ("1988.??.??", "-", "1988"),
        ("May 1988", "-", "1988-05"),
        ("1940-03-06,07", "-", "1940-03-06,07"),
        ("2014/9/13 14：59", "/", "2014/09/13 14:59"),
        ("spring of 1850", ".", "spring of 1850"),
        ("2024-13-40", ".", "2024-13-40"),
    ],
)
def test_partial_dates_and_what_is_no_date(text, separator, meant):
    assert standard_date(text, separator) == meant


def test_an_ambiguous_date_is_not_guessed():
    with pytest.raises(AmbiguousDateError):
        standard_date("01/02/2024", ".")


@pytest.mark.parametrize(
    ("meant", "spellings"),
    [
        (
            "B+R",
            [
                "B+Resign",
                "b+r",
                "Black wins by resignation",
                "黑中盘胜",
                "黒中押し勝ち",
                "흑 불계승",
            ],
        ),
        (
            "W+2.5",
            ["W+2.50", "W + 2,5", "White won by 2.5 points", "白2目半勝ち", "백 2집반승", "W+2½"],
        ),
        ("W+T", ["W+Time", "white wins on time", "白時間切れ勝ち"]),
        ("B+", ["B+", "Black wins", "B+?"]),
        ("0", ["Draw", "Jigo", "0"]),
        (None, ["Both won", "B+many", "3.5", "Black resigned"]),
    ],
)
def test_go_results(meant, spellings):
    assert [standard_sgf_result(text) for text in spellings] == [meant] * len(spellings)
