-- name: subscribe
-- A new subscriber starts after the events that there already are.
INSERT INTO event_sinks (stack_id, body, sent)
VALUES ($1, $2, coalesce((SELECT max(id) FROM events WHERE stack_id = $1), 0))
ON CONFLICT (stack_id) DO UPDATE SET body = excluded.body;

-- name: unsubscribe
DELETE FROM event_sinks WHERE stack_id = $1;

-- name: take
-- Holding by time, and not by a lock, keeps a slow queue from blocking the stack's own writers.
UPDATE event_sinks SET held_until = now() + $1::interval
WHERE stack_id = (
    SELECT stack_id FROM event_sinks AS sink
    WHERE held_until <= now() AND EXISTS (SELECT FROM events WHERE stack_id = sink.stack_id AND id > sink.sent)
    ORDER BY held_until LIMIT 1 FOR UPDATE SKIP LOCKED
)
RETURNING stack_id, body, sent;

-- name: unsent
SELECT * FROM events WHERE stack_id = $1 AND id > $2 ORDER BY id LIMIT $3;

-- name: advance
UPDATE event_sinks SET sent = greatest(sent, $2), held_until = now() WHERE stack_id = $1;

-- name: drop_finished
DELETE FROM event_sinks AS sink
WHERE NOT EXISTS (SELECT FROM stacks WHERE id = sink.stack_id AND deleted_at IS NULL)
  AND NOT EXISTS (SELECT FROM events WHERE stack_id = sink.stack_id AND id > sink.sent);
