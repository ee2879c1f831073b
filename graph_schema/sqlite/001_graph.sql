CREATE TABLE users (
    n        INTEGER PRIMARY KEY,
    id       TEXT NOT NULL UNIQUE,
    head     BLOB NOT NULL  -- JSON: revision, epoch, model, recent deletions
);

CREATE TABLE nodes (
    n        INTEGER PRIMARY KEY,
    user     INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    id       TEXT NOT NULL UNIQUE,
    label    TEXT NOT NULL,
    props    BLOB NOT NULL,  -- JSON object
    links    BLOB NOT NULL,  -- JSON array of [type, other id, text]
    grp      TEXT NOT NULL,
    shelf    TEXT NOT NULL,
    rank     REAL NOT NULL,
    data     BLOB NOT NULL,
    vector   BLOB NOT NULL,
    idx      BLOB NOT NULL
);
CREATE INDEX nodes_by_revision ON nodes (user, label, revision);
CREATE INDEX nodes_by_group ON nodes (grp) WHERE grp != '';
CREATE INDEX nodes_by_shelf ON nodes (shelf, rank DESC, id) WHERE shelf != '';

-- nodes.links in reverse: who holds a link to a node.
CREATE TABLE holders (
    other    TEXT NOT NULL,
    holder   INTEGER NOT NULL,
    PRIMARY KEY (other, holder)
) WITHOUT ROWID;
