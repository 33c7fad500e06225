-- name: set
INSERT INTO drift_watches VALUES ($1, $2::integer, $3, now() + make_interval(secs => $2::integer))
ON CONFLICT (stack_id) DO UPDATE SET
    every_seconds = excluded.every_seconds, ignored = excluded.ignored, due_at = excluded.due_at;

-- name: get
SELECT every_seconds, ignored, report FROM drift_watches WHERE stack_id = $1;

-- name: take_due
-- Moving the time on keeps other workers off it. The watch of a deleted stack falls due no more.
UPDATE drift_watches w SET due_at = (
    SELECT now() + make_interval(secs => every_seconds) FROM stacks WHERE id = w.stack_id AND deleted_at IS NULL
)
WHERE stack_id = (SELECT stack_id FROM drift_watches WHERE due_at <= now() ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
RETURNING stack_id;

-- name: keep_report
UPDATE drift_watches SET report = $2 WHERE stack_id = $1;
