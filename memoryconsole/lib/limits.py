"""Every limit on input. The docs give each, and a test keeps the two in step."""

BODY_BYTES = 16 * 1024 * 1024
CONTENT_CHARS = 10_000
DOCUMENT_CHARS = 100_000
PATH_CHARS = 600
QUOTE_CHARS = 10_000
REFERENCE_CHARS = 2_000
NAME_CHARS = 255
METADATA_BYTES = 16_384
METADATA_DEPTH = 10
BATCH_ITEMS = 500
# Of a batch. The writes beyond it are held until a job has checked them.
CHECKED_CHARS = 150_000
LIST_ITEMS = 100
MESSAGE_CHARS = 200_000
ITEM_BYTES = 1_048_576
ITEM_DEPTH = 32
QUERY_CHARS = 10_000
RECALL_RESULTS = 200
TOKEN_BUDGET = 1_000_000
PAGE_ITEMS = 500
CASES = 5_000
CASE_FACTS = 20
CASE_FILE_BYTES = 2 * 1024 * 1024
CASE_FILE_ROWS = 1_000
PERSONAL_KEYS = 10
# The files that an import reads, together and unpacked.
IMPORT_BYTES = 32 * 1024 * 1024
# ChatGPT's conversations, which are read one at a time.
IMPORT_CONVERSATION_BYTES = 2 * 1024 * 1024 * 1024
# The text that it takes from them.
IMPORT_CHARS = 4_000_000
IMPORT_ROWS = 20_000
# Of a list, a table or Markdown; and the objects and arrays of JSON.
IMPORT_LINES = 100_000
IMPORT_BRACKETS = 2_000_000
# Of a table whose columns can be chosen in the preview.
IMPORT_CHOICES = 100
IMPORT_CELLS = 100_000
# Of an upload. The command reads a ZIP of any size.
IMPORT_ARCHIVE_BYTES = 1024 * 1024 * 1024
IMPORT_ARCHIVE_ENTRIES = 20_000
PERSON_IMPORT_ROWS = 2_000
PERSON_PREVIEWS = 5
LOGO_BYTES = 262_144
# Two bytes each, in a row that must fit one page of 8 kB.
VECTOR_DIMENSIONS = 3_584
