-- One simulated listener, part of the way through. The token is 32 zeros.
PRAGMA user_version = 1;
CREATE TABLE study (id TEXT NOT NULL);
CREATE TABLE listeners (
    number INTEGER PRIMARY KEY AUTOINCREMENT, token_sha256 TEXT NOT NULL UNIQUE, code TEXT NOT NULL,
    consented REAL NOT NULL, simulated INTEGER NOT NULL, plan TEXT NOT NULL
);
CREATE TABLE hearings (
    listener INTEGER NOT NULL REFERENCES listeners ON DELETE CASCADE, page INTEGER NOT NULL,
    slot INTEGER NOT NULL, fetched REAL NOT NULL, PRIMARY KEY (listener, page, slot)
) WITHOUT ROWID;
CREATE TABLE answers (
    listener INTEGER NOT NULL REFERENCES listeners ON DELETE CASCADE, page INTEGER NOT NULL,
    answered REAL NOT NULL, answer TEXT NOT NULL, PRIMARY KEY (listener, page)
) WITHOUT ROWID;
INSERT INTO study VALUES ('0123456789abcdef');
INSERT INTO listeners VALUES (1, '84e0c0eafaa95a34c293f278ac52e45ce537bab5e752a00e6959a13ae103b65a', 'ACDEFGHJ', 0, 1,
    '{"pages": [{"kind": "sound", "clips": ["check-2"]}, {"kind": "background", "clips": []},
      {"kind": "examples", "clips": []}, {"kind": "main", "clips": ["s02"]},
      {"kind": "main", "clips": ["s01"]}], "order": ["judged", "style", "pleasure"]}');
INSERT INTO answers VALUES
    (1, 0, 10, '{"seconds": 9.0, "notes": 2}'),
    (1, 1, 20, '{"seconds": 9.0, "background": {"training": "yes"}}'),
    (1, 2, 30, '{"seconds": 9.0}'),
    (1, 3, 70, '{"seconds": 39.0, "deciding_seconds": 15.5, "plays": 1, "heard_before": false,
      "comment": "", "judged": "computer", "style": 2, "pleasure": 3, "style_comment": "simulated"}');
