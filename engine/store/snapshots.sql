-- name: of_stack
SELECT * FROM snapshots WHERE stack_id = $1 ORDER BY created_at;

-- name: add
INSERT INTO snapshots VALUES (gen_random_uuid(), $1, $2, $3, 'CREATE', 'IN_PROGRESS', '', now()) RETURNING *;

-- name: save_part
INSERT INTO snapshot_parts (snapshot_id, path, body) VALUES ($1, $2, $3)
ON CONFLICT (snapshot_id, path) DO UPDATE SET body = excluded.body;

-- name: parts
SELECT path, body FROM snapshot_parts WHERE snapshot_id = $1;

-- name: part
SELECT path, body FROM snapshot_parts WHERE id = $1;

-- name: begin_deleting
-- One snapshot of a stack, or all. Gives the parts to remove; a snapshot without any goes at once.
WITH theirs AS (
    SELECT s.id, EXISTS (SELECT FROM snapshot_parts WHERE snapshot_id = s.id) AS has_parts
    FROM snapshots s WHERE stack_id = $1 AND id = coalesce($2, id)
), empty AS (
    DELETE FROM snapshots WHERE id IN (SELECT id FROM theirs WHERE NOT has_parts)
), marked AS (
    UPDATE snapshots SET action = 'DELETE', status = 'IN_PROGRESS' WHERE id IN (SELECT id FROM theirs WHERE has_parts)
)
SELECT p.id, 'snapshots/' || p.id FROM theirs JOIN snapshot_parts p ON p.snapshot_id = theirs.id;

-- name: remove_part
DELETE FROM snapshot_parts WHERE id = $1;

-- name: remove_emptied
DELETE FROM snapshots s
WHERE stack_id = $1 AND action = 'DELETE' AND NOT EXISTS (SELECT FROM snapshot_parts WHERE snapshot_id = s.id);

-- name: fail_deleting
UPDATE snapshots SET status = 'FAILED', reason = $2 WHERE id = (SELECT snapshot_id FROM snapshot_parts WHERE id = $1);
