-- name: advance
SELECT * FROM advance($1, $2, $3, $4);

-- name: renew
-- It never waits for a lock, so it needs no root's. A lease that is skipped is being ended or taken.
UPDATE leases SET expires_at = clock_timestamp() + $2
WHERE (stack_id, name) IN (SELECT stack_id, name FROM leases WHERE token = ANY ($1::bigint[]) FOR UPDATE SKIP LOCKED)
RETURNING token;

-- name: overdue
-- Tasks that should be running and are not: their message or their worker is lost.
SELECT id FROM tasks t
WHERE due_at < now() - $1::interval
  AND NOT EXISTS (SELECT FROM leases l WHERE has_name(l.stack_id, l.name, t.stack_id, t.name) AND l.expires_at >= now())
ORDER BY due_at LIMIT $2;

-- name: count_lapse
UPDATE leases SET lapses = lapses + 1 WHERE (stack_id, name, token) = ($1, $2, $3);

-- name: hasten
-- Like `renew`, it never waits for a lock. A task that is skipped is being woken or dropped.
UPDATE tasks SET due_at = now() WHERE id = ANY (ARRAY(
    SELECT t.id FROM unnest($1::bigint[], $2::integer[], $3::float8[]) wait (id, wakes, lasts_until)
    JOIN tasks t ON has_id(t.id, wait.id) AND t.wakes = wait.wakes
    WHERE clock_timestamp() < to_timestamp(wait.lasts_until)
    FOR UPDATE OF t SKIP LOCKED
))
RETURNING id, due_at;
