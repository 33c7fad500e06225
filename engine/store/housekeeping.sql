-- name: beat
-- A worker that died stays listed, as down, for a day.
WITH forgotten AS (DELETE FROM workers WHERE seen_at < now() - interval '1 day' AND id <> $1)
INSERT INTO workers (id, host) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET seen_at = now();

-- name: leave
DELETE FROM workers WHERE id = $1;

-- name: workers
SELECT id, host, started_at, seen_at, seen_at > now() - $1::interval AS up FROM workers ORDER BY started_at, id;

-- name: mark_unused_credentials
-- A deleted stack may still have a task, such as the search for a late twin. Once unused, always unused.
UPDATE credentials c SET unused_since = now()
WHERE unused_since IS NULL AND NOT EXISTS (
    SELECT FROM stacks s
    WHERE s.credential_id = c.id AND (s.deleted_at IS NULL OR EXISTS (SELECT FROM tasks t WHERE t.stack_id = s.id))
);

-- name: take_unused_credentials
-- Moving the time on keeps other workers off these, and brings them up again if this one does not finish.
UPDATE credentials SET unused_since = now()
WHERE id = ANY (ARRAY(
    SELECT id FROM credentials WHERE unused_since <= now() - $1::interval LIMIT $2 FOR UPDATE SKIP LOCKED
))
RETURNING id, body;

-- name: forget_credential
DELETE FROM credentials WHERE id = $1;
