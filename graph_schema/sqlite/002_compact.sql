-- Format 2. hgmem runs this in one transaction, and provides the two functions, from stores/sqlite/rows.py.

ALTER TABLE nodes RENAME TO old_nodes;
ALTER TABLE holders RENAME TO old_holders;
DROP INDEX nodes_by_revision;
DROP INDEX nodes_by_group;
DROP INDEX nodes_by_shelf;

-- JSON object: how many nodes each label has.
ALTER TABLE users ADD COLUMN counts TEXT NOT NULL DEFAULT '{}';

CREATE TABLE nodes (
    n        INTEGER PRIMARY KEY,
    user     INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    id       TEXT NOT NULL,
    label    TEXT NOT NULL,
    props    BLOB NOT NULL,  -- JSON object
    body     BLOB NOT NULL,  -- deflated: the links as a JSON array of [type, other id, text], a newline, private data
    grp      TEXT NOT NULL,
    shelf    TEXT NOT NULL,
    rank     REAL NOT NULL,
    vector   BLOB NOT NULL,
    idx      BLOB NOT NULL
);
INSERT INTO nodes
SELECT n, user, revision, id, label, props, pack_body(props, links, data), grp, shelf, rank, vector, idx
FROM old_nodes;
CREATE UNIQUE INDEX nodes_by_id ON nodes (user, id);
CREATE INDEX nodes_by_revision ON nodes (user, label, revision);
CREATE INDEX nodes_by_group ON nodes (grp) WHERE grp != '';
CREATE INDEX nodes_by_shelf ON nodes (shelf, rank DESC, id) WHERE shelf != '';

-- The links in reverse. The key is a hash of the holder's label and the id that it links to.
CREATE TABLE holders (
    user     INTEGER NOT NULL,
    key      INTEGER NOT NULL,
    holder   INTEGER NOT NULL,
    PRIMARY KEY (user, key, holder)
) WITHOUT ROWID;
INSERT OR IGNORE INTO holders
SELECT user, link_key(label, other), holder FROM old_holders JOIN nodes ON n = holder ORDER BY 1, 2, 3;

UPDATE users SET counts = (
    SELECT json_group_object(label, total)
    FROM (SELECT label, count(*) AS total FROM nodes WHERE user = users.n GROUP BY label)
);

UPDATE users SET head = CAST(json_set(CAST(head AS TEXT), '$.format', 1) AS BLOB);

DROP TABLE old_nodes;
DROP TABLE old_holders;
