-- This runs on a new database and on one of an earlier format, so each statement can be repeated.
-- Long columns come last, so that reading the others never touches their pages.
CREATE TABLE IF NOT EXISTS runs (
    id          INTEGER PRIMARY KEY,
    run_id      TEXT NOT NULL UNIQUE,
    listed      INTEGER NOT NULL,
    topology    TEXT NOT NULL,
    started_ms  INTEGER NOT NULL,
    origin      TEXT NOT NULL,
    manifest    TEXT NOT NULL,
    preview     TEXT NOT NULL,
    status      TEXT,
    scripted    INTEGER NOT NULL DEFAULT 0,
    checked     INTEGER NOT NULL DEFAULT 0,
    duration_ms INTEGER NOT NULL DEFAULT 0,
    usage       TEXT NOT NULL DEFAULT ''
);
CREATE INDEX IF NOT EXISTS unfinished ON runs (run_id) WHERE status IS NULL;

CREATE TABLE IF NOT EXISTS inputs (
    run  INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    text TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS chunks (
    run    INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    number INTEGER NOT NULL,
    events BLOB NOT NULL,
    PRIMARY KEY (run, number)
);

CREATE TABLE IF NOT EXISTS outputs (
    run         INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    task        INTEGER NOT NULL,
    attempt     INTEGER NOT NULL,
    topology    TEXT NOT NULL,
    agent       TEXT NOT NULL,
    schema_hash TEXT NOT NULL,
    valid       INTEGER NOT NULL,
    reply       TEXT NOT NULL,
    PRIMARY KEY (run, task)
);
CREATE INDEX IF NOT EXISTS outputs_by_schema ON outputs (topology, agent, schema_hash);

CREATE TABLE IF NOT EXISTS manifests (
    manifest TEXT NOT NULL,
    path     TEXT NOT NULL,
    hash     TEXT NOT NULL,
    PRIMARY KEY (manifest, path)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS files (
    hash TEXT PRIMARY KEY,
    text BLOB NOT NULL
);

CREATE TABLE IF NOT EXISTS rejections (
    id    INTEGER PRIMARY KEY,
    at_ms INTEGER NOT NULL,
    event TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS proofs (fingerprint TEXT PRIMARY KEY) WITHOUT ROWID;
