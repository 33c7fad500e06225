-- name: settle
-- A database that records no object may move.
INSERT INTO home (project) VALUES ($1) ON CONFLICT (single) DO UPDATE
SET project = CASE WHEN EXISTS (SELECT FROM resources WHERE physical_id IS NOT NULL) THEN home.project ELSE $1 END
RETURNING project;
