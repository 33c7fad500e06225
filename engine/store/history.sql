-- name: record
-- Ends the open entry with the outcome $2 and, if there is a revision, begins another.
WITH latest AS (
    SELECT coalesce(max(number), 0) AS number FROM history WHERE stack_id = $1
), ended AS (
    UPDATE history SET outcome = $2, approved = NULL
    WHERE stack_id = $1 AND number = (SELECT number FROM latest) AND outcome IS NULL
)
INSERT INTO history SELECT $1, number + 1, $3, $4, $5, $6, $7, NULL, $8 FROM latest WHERE $3::text IS NOT NULL;

-- name: entries
SELECT number, h.revision, h.action, h.username, note, h.created_at, coalesce(outcome, s.action || '_' || s.status)
FROM history h JOIN stacks s ON s.id = h.stack_id WHERE h.stack_id = $1 ORDER BY number;

-- name: beginning
-- The event that announced the latest operation. A rollback belongs to the operation that it undoes.
-- As a plain filter, the planner would expect one match, and read all of the stack's events to sort them.
SELECT id FROM events
WHERE stack_id = $1 AND (physical_id = $1 AND status = 'IN_PROGRESS' AND action <> 'ROLLBACK')::integer > 0
ORDER BY id DESC LIMIT 1;

-- name: happenings
-- A tree's events from the id $2 on. The columns are those of `Happening`. A stack's own event has its owner's path.
SELECT e.id, concat_ws('/', (
           SELECT string_agg(owner, '/' ORDER BY cardinality(ancestors)) FROM stacks WHERE id = ANY (s.ancestors || s.id)
       ), CASE WHEN e.physical_id IS DISTINCT FROM e.stack_id THEN e.name END),
       e.stack_id, e.physical_id IS NOT DISTINCT FROM e.stack_id, e.type, e.physical_id, e.action, e.status, e.reason,
       e.created_at
FROM (
    (SELECT * FROM events WHERE stack_id = $1 AND id >= $2 AND status = ANY ($3) ORDER BY id LIMIT $4)
    UNION ALL
    (SELECT * FROM events WHERE root_id = $1 AND root_id <> stack_id AND id >= $2 AND status = ANY ($3) ORDER BY id LIMIT $4)
    ORDER BY id LIMIT $4
) e JOIN stacks s ON s.id = e.stack_id ORDER BY e.id;

-- name: unfinished
-- The columns are those of `Unfinished`.
SELECT t.stack_id, t.name, t.unmet > 0, t.cause, t.since
FROM tasks t WHERE t.stack_id = ANY (ARRAY(SELECT id FROM stacks WHERE root_id = $1)) AND t.kind NOT IN ('close', 'twin', 'unsave')
ORDER BY t.since, t.id;
