"""What one visitor, and all of them together, may ask for."""

UPLOAD_BYTES = 1_000_000
MESSAGE_BYTES = 4 * UPLOAD_BYTES
STUDY_MOVES = 5_000
COMMENT_LETTERS = 10_000
UNDO_STEPS = 500
UNDO_MOVES = 4 * STUDY_MOVES  # that those steps hold between them
GAME_PLIES = 2_000
NAME_LETTERS = 40
KEPT = {"game": 200, "study": 100, "puzzles": 50}  # for each visitor
PUZZLES = 2_000  # in one file
NOT_PUZZLES = 20  # records at its start, after which a file is taken to have none
DRAFTS = 20  # records that a visitor has only looked at
DATABASE_BYTES = 2**30

FILE_BYTES = 50 * 2**20  # a file of many games, as it is uploaded
UNPACKED_BYTES = 200 * 10**6
FILES = 50  # for each visitor
FILES_BYTES = 10**9  # on the disk for each visitor, indexes included
ALL_FILES_BYTES = 20 * 10**9  # half holds the largest file, and its index, for a class of 30
PAGE_GAMES = 50  # in a list

CONNECTIONS = 500
TABS = 12  # for each visitor
CALLS = 16  # at once, for each tab
USUAL_CALLS = 10  # a tab that has more open is taken to be flooding the server
VARIANTS = 256  # sets of rules; most need machine code of their own, which is never unloaded

MOVE_SECONDS = 5.0
HINT_SECONDS = 1.0
ANALYSIS_SECONDS = 60.0
ANALYSIS_LINES = 5
LIFE_SECONDS = 30.0
LIFE_MEGABYTES = 48
REVIEW_SECONDS = 3.0  # about; the work for each move is counted in nodes
REVIEW_PLIES = 600
TREE_DEPTH = 9
TREE_NODES = 4_000
TREE_SIMULATIONS = 1_000
TREE_SECONDS = 3.0
WATCHED_DEPTH = 2  # folders below one that is watched
CLOCK_SECONDS = 6 * 3600
