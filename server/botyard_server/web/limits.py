"""What visitors can make the site hold or compute. docs/site.md has these in a table."""

CONNECTIONS = 2000
# Different pages that are kept up to date at once. Visitors of one page share it.
FEEDS = 256
DRAWING_THREADS = 4
REPLAYS_KEPT = 32
SEATS = 16
SEAT_IDLE_S = 300.0
FORM_BYTES, FORM_S = 4096, 10.0
TEXT = 200
BOT_MATCHES = 1000
