-- A database as schema 0006 left it, in SQL that both databases read. Never edit it: add a file for a new version.
CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY);
INSERT INTO alembic_version VALUES ('0006');

CREATE TABLE state (
    database_id TEXT NOT NULL PRIMARY KEY, domain TEXT, version BIGINT NOT NULL, log_start BIGINT NOT NULL,
    next_user_key INTEGER NOT NULL, next_item_key INTEGER NOT NULL, mark BIGINT NOT NULL DEFAULT '0',
    latest_time BIGINT NOT NULL DEFAULT '0'
);
INSERT INTO state VALUES ('saved', 'music', 12, 12, 2, 2, 77, 1704067200000);

CREATE TABLE builds (
    id TEXT NOT NULL PRIMARY KEY, started_at BIGINT NOT NULL, recipe TEXT, next_item_key INTEGER NOT NULL DEFAULT '0'
);

CREATE TABLE changes (
    version BIGINT NOT NULL PRIMARY KEY, previous_mark BIGINT NOT NULL, subject SMALLINT NOT NULL, touched BYTEA NOT NULL
);

CREATE TABLE users (
    key INTEGER NOT NULL PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT, public BOOLEAN NOT NULL,
    muted TEXT NOT NULL DEFAULT '', life BIGINT NOT NULL DEFAULT '0', source TEXT NOT NULL DEFAULT 'unrecorded',
    opt_out SMALLINT NOT NULL DEFAULT '0', attributes TEXT
);
INSERT INTO users VALUES
    (0, 'lisa', 'Lisa', FALSE, 'friends', 5, 'your own data', 2, NULL),
    (1, '007', NULL, TRUE, '', 6, 'unrecorded', 0, NULL);

CREATE TABLE erasures (hash_key TEXT NOT NULL, id_hash TEXT NOT NULL, PRIMARY KEY (hash_key, id_hash));
INSERT INTO erasures VALUES ('0123456789abcdef', '1a5b41b3a6ee9dab9146a6518be88bf3');

CREATE TABLE items (
    key INTEGER NOT NULL PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL, search_name TEXT NOT NULL, mbid TEXT,
    hidden BOOLEAN NOT NULL DEFAULT '0', provider TEXT, listeners BIGINT, plays BIGINT, added_by_key INTEGER,
    attributes TEXT
);
INSERT INTO items VALUES
    (0, 'b', 'Björk', 'bjork', 'an-mbid', FALSE, 'Last.fm', 2000000, 5000000000, NULL, NULL),
    (1, 'ac/dc', 'AC/DC', 'ac dc', NULL, TRUE, NULL, NULL, NULL, NULL, NULL);

CREATE TABLE attribute_types (owner TEXT NOT NULL, name TEXT NOT NULL, type TEXT NOT NULL, PRIMARY KEY (owner, name));

CREATE TABLE preferences (
    user_key INTEGER NOT NULL, item_key INTEGER NOT NULL, kind SMALLINT NOT NULL, plays BIGINT, rating DOUBLE PRECISION,
    ignored BOOLEAN NOT NULL DEFAULT '0', opinion SMALLINT, opinion_time BIGINT, total BIGINT, summary BIGINT,
    summary_time BIGINT, kinds BIGINT NOT NULL DEFAULT '0', days INTEGER NOT NULL DEFAULT '0', time BIGINT,
    last_kind SMALLINT, PRIMARY KEY (user_key, item_key)
);
INSERT INTO preferences VALUES
    (0, 0, 1, 12, 4.5, TRUE, 1, NULL, NULL, NULL, NULL, 1, 1, 1704067200000, 0),
    (0, 1, 2, NULL, NULL, FALSE, 2, NULL, NULL, NULL, NULL, 0, 0, NULL, NULL);

CREATE TABLE friends (user_key INTEGER NOT NULL, friend_key INTEGER NOT NULL, PRIMARY KEY (user_key, friend_key));
INSERT INTO friends VALUES (0, 1);

CREATE TABLE friend_requests (
    user_key INTEGER NOT NULL, id_hash TEXT NOT NULL, friend_key INTEGER NOT NULL, PRIMARY KEY (user_key, id_hash)
);
CREATE INDEX ix_friend_requests_pair ON friend_requests (friend_key, user_key);

CREATE TABLE preference_counts (user_key INTEGER NOT NULL PRIMARY KEY, total INTEGER NOT NULL);
INSERT INTO preference_counts VALUES (0, 2);

CREATE TABLE friend_counts (user_key INTEGER NOT NULL PRIMARY KEY, total INTEGER NOT NULL);
INSERT INTO friend_counts VALUES (0, 1);

CREATE TABLE item_tags (
    item_key INTEGER NOT NULL, tag TEXT NOT NULL, weight DOUBLE PRECISION NOT NULL, PRIMARY KEY (item_key, tag)
);
INSERT INTO item_tags VALUES (0, 'icelandic', 3);

CREATE TABLE similarities (
    item_key INTEGER NOT NULL, other_key INTEGER NOT NULL, provider TEXT NOT NULL, score DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (item_key, other_key, provider)
);
CREATE INDEX ix_similarities_other_key ON similarities (other_key);
INSERT INTO similarities VALUES (0, 1, 'Last.fm', 0.25);

CREATE TABLE events (
    user_key INTEGER NOT NULL, item_key INTEGER NOT NULL, time BIGINT NOT NULL, kind SMALLINT NOT NULL,
    recorder INTEGER NOT NULL, count BIGINT NOT NULL, PRIMARY KEY (user_key, item_key, time, kind, recorder)
);
INSERT INTO events VALUES (0, 0, 1704067200000, 0, 0, 12);

CREATE TABLE event_kinds (
    key SMALLINT NOT NULL PRIMARY KEY, name TEXT NOT NULL, weight DOUBLE PRECISION NOT NULL, consumes BOOLEAN NOT NULL
);

CREATE TABLE play_receipts (
    user_key INTEGER NOT NULL, event_id TEXT NOT NULL, received_at BIGINT NOT NULL, PRIMARY KEY (user_key, event_id)
);
CREATE INDEX ix_play_receipts_received_at ON play_receipts (received_at);
INSERT INTO play_receipts VALUES (0, 'e1', 1704067200)
