-- name: take_turn
UPDATE pruning SET due_at = now() + $1::interval WHERE due_at <= now() RETURNING true;

-- name: dead_stacks
-- From the leaves up: a stack stays while it has a task or a child, or a resource stands for it.
SELECT id FROM stacks s
WHERE deleted_at <= now() - $1::interval
  AND NOT EXISTS (SELECT FROM tasks WHERE stack_id = s.id)
  AND NOT EXISTS (SELECT FROM stacks c WHERE c.ancestors[cardinality(c.ancestors)] = s.id AND c.owner IS NOT NULL)
  AND NOT EXISTS (SELECT FROM resources WHERE physical_id = s.id AND child_id = s.id)
LIMIT $2;

-- name: still_dead
-- A takeover may have brought one of these ids back to life. It is a part of `drop_events`, and so has no semicolon.
-- With `IS NOT NULL`, a plan made while few stacks were deleted would walk all of them for each batch.
SELECT id FROM stacks WHERE id = ANY ($1) AND num_nulls(deleted_at) = 0 ORDER BY id FOR UPDATE

-- name: drop_events
DELETE FROM events WHERE ctid = ANY (ARRAY(SELECT ctid FROM events WHERE stack_id = ANY (ARRAY({})) LIMIT $2));

-- name: drop_attachments
-- What users have set or saved for these stacks. It outlasts a takeover that is repeated.
WITH protections AS (DELETE FROM protections WHERE stack_id = ANY ($1)),
     watches AS (DELETE FROM drift_watches WHERE stack_id = ANY ($1)),
     sinks AS (DELETE FROM event_sinks WHERE stack_id = ANY ($1)),
     snapshots AS (DELETE FROM snapshots WHERE stack_id = ANY ($1) RETURNING id)
DELETE FROM snapshot_parts WHERE snapshot_id = ANY (ARRAY(SELECT id FROM snapshots));

-- name: drop_records
WITH resources AS (DELETE FROM resources WHERE stack_id = ANY ($1) RETURNING id),
     guests AS (DELETE FROM guests WHERE resource_id = ANY (ARRAY(TABLE resources))),
     leases AS (DELETE FROM leases WHERE stack_id = ANY ($1)),
     events AS (DELETE FROM events WHERE stack_id = ANY ($1)),
     history AS (DELETE FROM history WHERE stack_id = ANY ($1))
DELETE FROM stacks WHERE id = ANY ($1);

-- name: stacks_after
SELECT id FROM stacks WHERE id > $1 AND deleted_at IS NULL ORDER BY id LIMIT $2;

-- name: surplus_events
-- Those of the stacks that have too many, each with the last that may go.
-- The allowance grows with the stack, so that a large one keeps its last operations whole.
SELECT s.id, least(newest.id, (SELECT sent FROM event_sinks WHERE stack_id = s.id))
FROM stacks s, LATERAL (
    SELECT id FROM events WHERE stack_id = s.id ORDER BY id DESC OFFSET $2::bigint + 10 * s.size LIMIT 1
) newest
WHERE s.id = ANY ($1);

-- name: trim_events
-- After the event $2 and up to $3. Gives the last that went, so that the next batch need not pass over the dead rows.
WITH gone AS (
    DELETE FROM events WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM events
        WHERE stack_id = $1 AND id > $2 AND id <= $3 AND created_at <= now() - $4::interval ORDER BY id LIMIT $5
    ))
    RETURNING id
)
SELECT max(id) FROM gone;

-- name: trim_history
DELETE FROM history WHERE ctid = ANY (ARRAY(
    SELECT old.ctid FROM unnest($1::text[]) s (id), LATERAL (
        SELECT ctid FROM history
        WHERE stack_id = s.id AND number <= (SELECT max(number) FROM history WHERE stack_id = s.id) - $2
        ORDER BY number LIMIT $3
    ) old
    LIMIT $3
));

-- name: survey_documents
-- Notes what nothing names, and gives what was already so a while ago. It reads whole tables and makes no writer
-- wait, which is cheaper than the indexes that every operation would otherwise keep up.
WITH unnamed AS MATERIALIZED (
    SELECT key FROM documents
    EXCEPT (
        SELECT unnest(refs) FROM documents
        UNION ALL SELECT unnest(ARRAY[revision, good_revision]) FROM stacks
        UNION ALL SELECT revision FROM snapshots
        UNION ALL SELECT revision FROM history
    )
), named_again AS (
    DELETE FROM unused_documents WHERE key = ANY (ARRAY(
        SELECT key FROM unused_documents
        WHERE key = ANY (ARRAY(SELECT key FROM unused_documents EXCEPT TABLE unnamed)) FOR UPDATE SKIP LOCKED
    ))
), noted AS (
    INSERT INTO unused_documents (key) (TABLE unnamed EXCEPT SELECT key FROM unused_documents LIMIT $2)
    ON CONFLICT DO NOTHING
)
SELECT key FROM unused_documents WHERE since <= now() - $1::interval INTERSECT TABLE unnamed LIMIT $2;

-- name: drop_documents
-- Whoever has named one since the survey has taken its note away, or holds a lock on that.
WITH still_unused AS (
    DELETE FROM unused_documents WHERE key = ANY (ARRAY(
        SELECT key FROM unused_documents WHERE key = ANY ($1) AND since <= now() - $2::interval FOR UPDATE SKIP LOCKED
    ))
    RETURNING key
)
DELETE FROM documents WHERE key = ANY (ARRAY(TABLE still_unused));
