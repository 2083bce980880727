-- Results as format 1 saved them. Never edit this: every later release must open it.
PRAGMA application_id = 1936159604;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE records (digest TEXT PRIMARY KEY, task TEXT NOT NULL, content TEXT NOT NULL);
INSERT INTO "records" VALUES('da5389ee610879a4be6abd7221e43d9a','scores','{"rows": [[1, "", "ok", 0.8958333333333334, 1.100000023841858], [2, "", "ok", 0.875, 1.100000023841858]], "unit": "mm", "measure_unit": "mL", "diagonal": 43.04602232311131, "grid": "20\u00d724\u00d712 at 0.8\u00d71.1\u00d72.5 mm, RAS, origin (-30.0, 12.0, 70.0)", "values": [[1, 2], [1, 2]], "notes": [], "missing": false}');
INSERT INTO "records" VALUES('c9640a241c1469e41c2e6fc1b534f9f9','scores','{"rows": [[1, "", "ok", 1.0, 0.0], [2, "", "ok", 1.0, 0.0]], "unit": "mm", "measure_unit": "mL", "diagonal": 43.04602232311131, "grid": "20\u00d724\u00d712 at 0.8\u00d71.1\u00d72.5 mm, RAS, origin (-30.0, 12.0, 70.0)", "values": [[1, 2], [1, 2]], "notes": [], "missing": false}');
CREATE TABLE reviews (name TEXT PRIMARY KEY, mark TEXT NOT NULL, note TEXT NOT NULL);
INSERT INTO "reviews" VALUES('case001','Accept','fine');
CREATE TABLE run (only INTEGER PRIMARY KEY CHECK (only = 1), content TEXT NOT NULL);
INSERT INTO "run" VALUES(1,'{"segsight": "0.1.0", "task": "scores", "protocol": {"metrics": ["dice", "hd95"], "convention": "medpy", "tolerance": 2.0}, "notes": [], "subset": false, "cases": [{"case": "case000", "shared": {"reference": "truth/case000.nii.gz"}, "methods": {"a": {"prediction": "a/case000.nii.gz"}}, "digests": {"a": "c9640a241c1469e41c2e6fc1b534f9f9"}, "files": "bbd6306d9211c3a6"}, {"case": "case001", "shared": {"reference": "truth/case001.nii.gz"}, "methods": {"a": {"prediction": "a/case001.nii.gz"}}, "digests": {"a": "da5389ee610879a4be6abd7221e43d9a"}, "files": "ccc7490f787effa7"}]}');
COMMIT;
