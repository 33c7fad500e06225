-- name: beat
-- A worker that died stays listed, as down, for a day.
WITH forgotten AS (DELETE FROM workers WHERE seen_at < now() - interval '1 day' AND id <> $1)
INSERT INTO workers (id, host, pid, version, slots, running) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (id) DO UPDATE SET seen_at = now(), running = excluded.running, missed = false
RETURNING draining;

-- name: wake_unwatched
-- Only a worker knows which objects it watches. So when one falls silent, all who wait for the cloud look again.
WITH silent AS (UPDATE workers SET missed = true WHERE NOT missed AND seen_at < now() - $1::interval RETURNING id)
UPDATE tasks SET due_at = now(), wakes = wakes + 1 WHERE id = ANY (ARRAY(
    SELECT id FROM tasks WHERE EXISTS (SELECT FROM silent) AND due_at > now() AND cause = 'cloud' AND traversal IS NOT NULL
    FOR UPDATE SKIP LOCKED
))
RETURNING id;

-- name: ask_to_drain
UPDATE workers SET draining = true WHERE id = $1 RETURNING true;

-- name: leave
DELETE FROM workers WHERE id = $1;

-- name: workers
-- The columns are those of `Presence`.
SELECT id, host, started_at, seen_at, seen_at > now() - $1::interval, extract(epoch FROM now() - seen_at)::float,
       pid, version, slots, running, draining
FROM workers ORDER BY started_at, id;

-- name: reserve_credential
-- Unless an operation takes it within the hour, it is retired like any other.
INSERT INTO credentials (body, unused_since) VALUES ($1, now() + interval '1 hour') RETURNING id;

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
