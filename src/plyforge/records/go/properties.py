"""Which of SGF's properties are which tags, marks and fields of the record model."""

TAG_NAMES = {
    **{"PB": "Black", "PW": "White", "BR": "BlackRank", "WR": "WhiteRank"},
    **{"BT": "BlackTeam", "WT": "WhiteTeam", "EV": "Event", "RO": "Round", "PC": "Site"},
    **{"DT": "Date", "RE": "Result", "KM": "Komi", "RU": "Rules", "HA": "Handicap"},
    **{"TM": "TimeControl", "OT": "Overtime", "ON": "Opening", "GN": "Title", "GC": "About"},
    **{"AN": "Annotator", "SO": "Source", "US": "EnteredBy", "CP": "Copyright"},
    "AP": "Application",
}
MARKS = {
    **{("TE", "1"): 1, ("BM", "1"): 2, ("TE", "2"): 3, ("BM", "2"): 4},
    **{("IT", ""): 5, ("DO", ""): 6, ("DM", "1"): 10, ("UC", "1"): 13},
    **{("GW", "1"): 14, ("GB", "1"): 15, ("GW", "2"): 18, ("GB", "2"): 19},
}
# SGF lets a program have properties of its own. Ours hold what the standard ones cannot.
OTHER_TAG, OTHER_MARK, SPENT, PREFACE = "PFTAG", "PFNAG", "PFSPENT", "PFPRE"

STONES = ("AB", "AW", "AE")
SETUP = (*STONES, "PL")
ABOUT_THE_FILE = ("FF", "GM", "CA", "SZ")
ABOUT_A_NODE = {
    *("B", "W", "BL", "WL", "OB", "OW", "KO", "MN", "C", "N", "V", "HO", "FG", "PM", "VW"),
    *("AR", "CR", "DD", "LB", "LN", "MA", "SL", "SQ", "TR", "TB", "TW", "L", "M"),
    *(*SETUP, *(name for name, _ in MARKS), OTHER_MARK, SPENT, PREFACE),
}
