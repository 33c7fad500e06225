-- name: one_at_a_time
-- The ids come from outside, so no row can be locked for them yet.
SELECT pg_advisory_xact_lock(hashtext('stoker takeovers'));

-- name: taken
SELECT EXISTS (SELECT FROM stacks WHERE id = ANY ($1) AND (root_id, project) <> ($2, $3));

-- name: forget
-- Every record of a tree, and none of its objects.
WITH tree AS MATERIALIZED (
    SELECT ARRAY(SELECT id FROM stacks WHERE root_id = $1) AS ids
), resources AS (
    DELETE FROM resources USING tree WHERE stack_id = ANY (ids) RETURNING id
), guests AS (
    DELETE FROM guests WHERE resource_id IN (SELECT id FROM resources)
), deployments AS (
    DELETE FROM software_deployments USING tree WHERE stack_id = ANY (ids)
), events AS (
    DELETE FROM events USING tree WHERE stack_id = ANY (ids)
), history AS (
    DELETE FROM history WHERE stack_id = $1
)
DELETE FROM stacks WHERE root_id = $1;

-- name: keep_guest
INSERT INTO guests (resource_id, id, body) VALUES ($1, $2, $3)
ON CONFLICT (id) DO UPDATE SET resource_id = excluded.resource_id, body = excluded.body
WHERE NOT EXISTS (SELECT FROM resources WHERE id = guests.resource_id);
