-- What the API reads. Nothing here decrypts or loads a template.
-- {conditions} and {order} are put together by listings.py from fixed text; values are always parameters.

-- name: stack_by_id
SELECT * FROM stacks WHERE id = $1;

-- name: stack_by_name
-- A root wins over a nested stack of the same name, and the nested ones are only searched if there is none.
(SELECT * FROM stacks WHERE project = $1 AND name = $2 AND deleted_at IS NULL AND owner IS NULL)
UNION ALL
(SELECT * FROM stacks WHERE project = $1 AND name = $2 AND deleted_at IS NULL AND owner IS NOT NULL)
LIMIT 1;

-- name: stacks
SELECT * FROM stacks WHERE {conditions} ORDER BY {order} LIMIT {limit};

-- name: count_stacks
SELECT count(*) FROM stacks WHERE {conditions};

-- name: after_stack
({keys}) {beyond} (SELECT {keys} FROM stacks WHERE id = {marker});

-- name: descendants
SELECT * FROM stacks WHERE id = ANY (ARRAY(SELECT id FROM stacks_below($1, $2))) AND deleted_at IS NULL
ORDER BY cardinality(ancestors), created_at, id;

-- name: stack_names
SELECT id, name FROM stacks WHERE id = ANY($1);

-- name: resources
-- Of two incarnations, the current one comes last: clients that index the list by name then keep it.
SELECT id, stack_id, name, type, current, action, status, reason, physical_id, child_id, built_on, created_at, updated_at
FROM resources WHERE stack_id = ANY($1) ORDER BY stack_id, name, current, created_at;

-- name: incarnations
SELECT * FROM resources WHERE id = ANY($1);

-- name: resource_by_name
-- Once a name has left the template, it means the incarnation that still awaits removal.
SELECT * FROM resources WHERE stack_id = $1 AND name = $2 ORDER BY current DESC, created_at DESC LIMIT 1;

-- name: name_of_object
SELECT name FROM resources WHERE stack_id || '' = $1 AND physical_id = $2 AND current LIMIT 1;

-- name: stack_of_object
-- The `||` keeps a cached plan from walking the project's stacks.
SELECT s.* FROM resources r JOIN stacks s ON s.id = r.stack_id
WHERE r.physical_id = $2 AND s.project || '' = $1 AND s.deleted_at IS NULL LIMIT 1;

-- name: required_by
SELECT name FROM resources WHERE stack_id = $1 AND current AND $2 = ANY(built_on) ORDER BY name;

-- name: own_events
SELECT *, $2::text AS stack_name FROM events WHERE stack_id = $1;

-- name: nested_events
-- In the same statement as the stack's own, so that a page never passes over a child that has just appeared.
SELECT e.*, s.name AS stack_name FROM events e JOIN stacks s ON s.id = e.stack_id
WHERE e.root_id = $1 AND e.root_id <> e.stack_id AND cardinality(s.ancestors) <= $3;

-- name: events_below
-- The same for a nested stack, whose share of the tree's events may be tiny. It takes `events_of_each`, or a page of it.
SELECT e.* FROM (
    SELECT id, name FROM stacks WHERE id = ANY (ARRAY(SELECT id FROM stacks_below($1, $3)))
) s, LATERAL ({}) e;

-- name: events_of_each
SELECT *, s.name AS stack_name FROM events WHERE stack_id = s.id;

-- name: events
SELECT id, stack_id, stack_name, name, type, physical_id, action, status, reason, created_at
FROM ({source}) AS e WHERE {conditions} ORDER BY {order} LIMIT {limit};

-- name: after_event_by_type
(type, id) {beyond} (SELECT type, id FROM ({source}) AS marked WHERE id = {marker});

-- name: event
SELECT *, $4::text AS stack_name FROM events WHERE stack_id = $1 AND id = $2 AND name = $3;
