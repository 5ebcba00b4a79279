"""The workspace's tables. A released migration is never edited: a change is a new one at the end."""

APPLICATION_ID = 0x546E6C53  # "TnlS", to tell this database from any other

# Times are ISO 8601 in UTC. Paths inside the workspace are relative to it, so that it can be moved.
MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        f"PRAGMA application_id = {APPLICATION_ID}",
        # identity digests the inputs' content and the name they came with: the same again is the same inspection.
        """CREATE TABLE inspections (
            id TEXT PRIMARY KEY, identity TEXT NOT NULL UNIQUE, name TEXT NOT NULL, line TEXT NOT NULL,
            options TEXT NOT NULL, created_at TEXT NOT NULL, analysed_at TEXT NOT NULL
        )""",
        # A live run is an input too: its path is its folder, and its digest that folder's name.
        """CREATE TABLE inputs (
            inspection TEXT NOT NULL REFERENCES inspections (id), position INTEGER NOT NULL,
            path TEXT NOT NULL, kind TEXT NOT NULL, digest TEXT NOT NULL, size_bytes INTEGER NOT NULL,
            PRIMARY KEY (inspection, position)
        )""",
        # The cached folders that an inspection shows. input is a position, or NULL for a stage over several inputs.
        """CREATE TABLE results (
            inspection TEXT NOT NULL REFERENCES inspections (id), stage TEXT NOT NULL, input INTEGER,
            key TEXT NOT NULL, version INTEGER NOT NULL, seconds REAL NOT NULL, from_cache INTEGER NOT NULL,
            UNIQUE (inspection, stage, input)
        )""",
        # What a live run announced, as it was announced: limits changed later regrade its events, and not these.
        # evidence is the path of the raw frame. from_m and to_m are the hazard's chainage, where that was known.
        """CREATE TABLE alarms (
            id INTEGER PRIMARY KEY AUTOINCREMENT, inspection TEXT NOT NULL, event TEXT NOT NULL, kind TEXT NOT NULL,
            level TEXT NOT NULL, side TEXT NOT NULL, near TEXT, time_s REAL NOT NULL, from_m REAL, to_m REAL,
            evidence TEXT NOT NULL, raised_at TEXT NOT NULL
        )""",
        "CREATE INDEX alarms_by_inspection ON alarms (inspection)",
        """CREATE TRIGGER alarms_are_not_changed BEFORE UPDATE ON alarms
            BEGIN SELECT RAISE(ABORT, 'alarms are not changed'); END""",
        # What people decided. No foreign key: a decision outlives whatever it was about.
        """CREATE TABLE decisions (
            id INTEGER PRIMARY KEY, inspection TEXT NOT NULL, kind TEXT NOT NULL, value TEXT NOT NULL,
            who TEXT, made_at TEXT NOT NULL
        )""",
        "CREATE INDEX decisions_by_inspection ON decisions (inspection, kind)",
        """CREATE TRIGGER decisions_are_not_changed BEFORE UPDATE ON decisions
            BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END""",
        """CREATE TRIGGER decisions_are_not_deleted BEFORE DELETE ON decisions
            BEGIN SELECT RAISE(ABORT, 'decisions are append-only'); END""",
        """CREATE TABLE digests (
            path TEXT PRIMARY KEY, size_bytes INTEGER NOT NULL, modified_ns INTEGER NOT NULL,
            changed_ns INTEGER NOT NULL, digest TEXT NOT NULL
        )""",
        # task is JSON whose shape depends on kind. folder holds the job's uploaded or simulated files, if any.
        """CREATE TABLE jobs (
            id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, task TEXT NOT NULL, title TEXT NOT NULL,
            folder TEXT, state TEXT NOT NULL, fraction REAL NOT NULL DEFAULT 0, message TEXT NOT NULL DEFAULT '',
            inspection TEXT, created_at TEXT NOT NULL, updated_at TEXT NOT NULL
        )""",
    ),
    (
        # The way that the camera faced: 1 towards rising chainage, -1 towards falling, 0 if that is not known.
        "ALTER TABLE alarms ADD COLUMN heading INTEGER NOT NULL DEFAULT 0",
        "CREATE INDEX alarms_by_event ON alarms (inspection, event)",
        "CREATE INDEX decisions_by_alarm ON decisions (inspection, json_extract(value, '$.subject.key'))",
        # Each time that a camera or a service failed. ended_at is NULL while it lasts.
        """CREATE TABLE outages (
            id INTEGER PRIMARY KEY AUTOINCREMENT, service TEXT NOT NULL, level TEXT NOT NULL, what TEXT NOT NULL,
            place TEXT NOT NULL, raised_at TEXT NOT NULL, ended_at TEXT
        )""",
        "CREATE INDEX outages_by_service ON outages (service)",
        # Messages that the webhook has yet to accept, as JSON. fault says why the last try failed.
        """CREATE TABLE outbox (
            id INTEGER PRIMARY KEY AUTOINCREMENT, message TEXT NOT NULL, queued_at TEXT NOT NULL, due_at TEXT NOT NULL,
            tries INTEGER NOT NULL DEFAULT 0, fault TEXT NOT NULL DEFAULT ''
        )""",
        # How often the worker died with this job in hand.
        "ALTER TABLE jobs ADD COLUMN interruptions INTEGER NOT NULL DEFAULT 0",
        # The cached folders that an inspection showed before, so that they can be freed.
        "CREATE TABLE former_results (inspection TEXT NOT NULL, stage TEXT NOT NULL, key TEXT NOT NULL)",
    ),
)

FORMAT_VERSION = len(MIGRATIONS)
