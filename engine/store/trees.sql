-- name: lock
-- Roots first, in id order, and only then the clock: that orders all changes within a tree.
-- A few ids come along, since most transactions need no more.
SELECT locked, clock_timestamp(), ARRAY(SELECT nextval('ids') FROM generate_series(1, 32))
FROM (
    SELECT ARRAY(
        SELECT s FROM stacks s
        WHERE id = ANY ($1::text[] || ARRAY(SELECT DISTINCT root_id FROM tasks WHERE id = ANY ($2::bigint[])))
        ORDER BY id FOR NO KEY UPDATE
    ) AS locked OFFSET 0
) first;

-- name: running_below
-- With `deleted_at IS NULL`, a cached plan may read the index of all live nested stacks for each one that it finds.
WITH RECURSIVE below AS (
    SELECT unnest($1::text[]) COLLATE "C" AS id
    UNION
    SELECT unnest(ARRAY(
        SELECT s.id FROM stacks s
        WHERE s.ancestors[cardinality(s.ancestors)] = below.id AND s.owner IS NOT NULL AND num_nulls(s.deleted_at) = 1
    )) FROM below
)
SELECT * FROM stacks WHERE id = ANY (ARRAY(TABLE below)) AND traversal IS NOT NULL;

-- name: halt
-- Drops the tasks of these stacks' traversals that have not begun, and wakes the others to see out what they began.
WITH theirs AS MATERIALIZED (
    SELECT t.id, t.kind <> 'close' AND t.unmet = 0 AND (
        t.cause IS NOT NULL OR l.task_id IS NOT DISTINCT FROM t.id
        -- It may have begun an action, and lost its lease before its first wait.
        OR (SELECT bool_or(status = 'IN_PROGRESS') FROM resources r WHERE (r.stack_id, r.name) = (t.stack_id, t.name)) IS TRUE
    ) AS begun
    FROM tasks t LEFT JOIN leases l ON has_name(l.stack_id, l.name, t.stack_id, t.name)
    WHERE t.stack_id = ANY ($1) AND t.traversal IS NOT NULL
), dropped AS (
    DELETE FROM tasks WHERE id = ANY (ARRAY(SELECT id FROM theirs WHERE NOT begun))
), closers AS (
    DELETE FROM leases WHERE stack_id = ANY ($1) AND name = ''
)
UPDATE tasks SET
    fate = CASE WHEN $2 IN ('cancelled', 'expired') THEN $2 ELSE coalesce(fate, $2) END,
    dependents = '{}', wakes = wakes + 1, due_at = $3
WHERE id = ANY (ARRAY(SELECT id FROM theirs WHERE begun))
RETURNING id;

-- name: placed
-- The incarnations of whole stacks, and of single names. It is also a part of `untidy`, and so has no semicolon.
SELECT r.stack_id, r.id, r.name, r.current, r.built_on, r.was_on,
       r.child_id IS NOT NULL AND (SELECT untidy AND deleted_at IS NULL FROM stacks WHERE id = r.child_id) AS untidy_child
FROM (
    SELECT * FROM resources WHERE stack_id = ANY ($1)
    UNION ALL
    SELECT r.* FROM unnest($2::text[], $3::text[]) wanted (stack_id, name)
    JOIN resources r ON has_name(r.stack_id, r.name, wanted.stack_id, wanted.name)
) r

-- name: untidy
SELECT DISTINCT stack_id FROM ({}) placed WHERE NOT current OR untidy_child;

-- name: failures
SELECT reason FROM resources WHERE stack_id = $1 AND current AND status = 'FAILED' ORDER BY name LIMIT 10;

-- name: ids
SELECT array_agg(nextval('ids')) FROM generate_series(1, $1);

-- name: count_stacks
SELECT count(*) FROM stacks WHERE project = $1 AND deleted_at IS NULL AND owner IS NULL;

-- name: has_tasks
SELECT EXISTS (SELECT FROM stacks s JOIN tasks t ON t.stack_id = s.id WHERE s.root_id = $1 AND t.kind <> 'twin');

-- name: save_credential
UPDATE credentials SET body = $2, unused_since = NULL WHERE id = $1 AND unused_since > now() RETURNING id;

-- name: idle_row
-- The current incarnation of a name, unless somebody is acting on it.
SELECT * FROM resources r WHERE stack_id = $1 AND name = $2 AND current
AND NOT EXISTS (SELECT FROM leases l WHERE (l.stack_id, l.name) = (r.stack_id, r.name));

-- name: owner_standing
SELECT r, EXISTS (SELECT FROM tasks t WHERE (t.stack_id, t.name) = (r.stack_id, r.name)),
       ARRAY(SELECT m.name FROM resources m WHERE m.stack_id = r.child_id AND m.current AND m.status = 'FAILED')
FROM resources r WHERE r.id = $1 AND r.current AND r.child_id IS NOT NULL;

-- name: mark_row
UPDATE resources SET action = r.action, status = r.status, reason = r.reason, updated_at = r.updated_at, state = r.state
FROM unnest($1::resources[]) r WHERE resources.id = r.id;

-- name: clear_hook
UPDATE tasks SET cleared = cleared || $3::text WHERE stack_id = $1 AND name = $2 AND cause = $3 AND $3 <> ALL (cleared)
RETURNING id;

-- name: awaiting_signal
-- A task that holds a lease may be about to wait, unless it has been waiting for another signal.
SELECT name FROM tasks WHERE stack_id = $1 AND cause = $2 AND cause ^@ 'signal'
UNION
SELECT l.name FROM leases l JOIN tasks t ON has_id(t.id, l.task_id) WHERE l.stack_id = $1 AND (t.cause ^@ 'signal') IS NOT TRUE;

-- name: write
-- Gives the tasks that were woken.
WITH documents AS (
    INSERT INTO documents SELECT * FROM unnest($1::documents[]) ORDER BY key ON CONFLICT DO NOTHING
), stacks AS (
    INSERT INTO stacks SELECT * FROM unnest($2::stacks[])
    ON CONFLICT (id) DO UPDATE SET
        action = excluded.action, status = excluded.status, reason = excluded.reason, revision = excluded.revision,
        good_revision = excluded.good_revision, description = excluded.description,
        timeout_mins = excluded.timeout_mins, disable_rollback = excluded.disable_rollback, tags = excluded.tags,
        credential_id = excluded.credential_id, traversal = excluded.traversal, deadline = excluded.deadline,
        flags = excluded.flags, untidy = excluded.untidy, size = excluded.size, tree_size = excluded.tree_size,
        updated_at = excluded.updated_at, deleted_at = excluded.deleted_at
), unstarted AS (
    INSERT INTO resources (id, stack_id, name, type, current, action, status, reason, built_on, was_on, claims, created_at)
    SELECT *, true, 'INIT', 'COMPLETE', '', '{}', '{}', '{}', $13 FROM unnest($3::bigint[], $4::text[], $5::text[], $6::text[])
), dropped AS (
    UPDATE resources SET current = false WHERE id = ANY ($7::bigint[])
), tidied AS (
    UPDATE resources SET was_on = '{}' WHERE stack_id = ANY ($8::text[]) AND was_on <> '{}'
), planned AS (
    INSERT INTO tasks SELECT * FROM unnest($9::tasks[])
), told AS (
    INSERT INTO events (root_id, stack_id, name, type, physical_id, action, status, reason, properties, created_at)
    SELECT *, $13 FROM unnest($10::new_event[])
)
UPDATE tasks t SET wakes = wakes + 1, due_at = least(due_at, $13)
FROM unnest($11::text[], $12::text[]) woken (stack_id, name)
WHERE has_name(t.stack_id, t.name, woken.stack_id, woken.name)
  AND t.unmet = 0 AND t.kind <> 'close'
RETURNING t.id;
