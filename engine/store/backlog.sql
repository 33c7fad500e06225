-- name: count
-- The columns are those of `Backlog`. A closing task counts only once it is due: until then it is a deadline.
WITH judged AS (
    SELECT now() - t.due_at AS age, CASE
        WHEN l.task_id = t.id THEN 'running'
        WHEN t.due_at <= now() AND l.task_id IS NULL THEN 'ready'
        WHEN t.kind = 'close' THEN NULL
        WHEN t.unmet > 0 THEN 'blocked'
        ELSE 'waiting'
    END AS state
    FROM tasks t LEFT JOIN leases l ON (l.stack_id, l.name) = (t.stack_id, t.name) AND l.expires_at >= now()
)
SELECT count(*) FILTER (WHERE state = 'ready'),
       count(*) FILTER (WHERE state = 'ready' AND age > $1::interval),
       count(*) FILTER (WHERE state = 'running'),
       count(*) FILTER (WHERE state = 'waiting'),
       count(*) FILTER (WHERE state = 'blocked'),
       coalesce(extract(epoch FROM max(age) FILTER (WHERE state = 'ready')), 0)::float
FROM judged;
