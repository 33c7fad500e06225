-- name: one_at_a_time
-- The ids come from outside, so no row can be locked for them yet.
SELECT pg_advisory_xact_lock(hashtext('stoker takeovers'));

-- name: taken
SELECT EXISTS (SELECT FROM stacks WHERE id = ANY ($1) AND (root_id, project) <> ($2, $3));

-- name: incarnations
SELECT r.* FROM stacks s JOIN resources r ON r.stack_id = s.id WHERE s.root_id = $1;

-- name: tree
SELECT ARRAY(SELECT id FROM stacks WHERE root_id = $1);

-- name: drop_deployments
DELETE FROM software_deployments WHERE stack_id = ANY ($1);

-- name: keep_guest
INSERT INTO guests (resource_id, id, body) VALUES ($1, $2, $3)
ON CONFLICT (id) DO UPDATE SET resource_id = excluded.resource_id, body = excluded.body
WHERE NOT EXISTS (SELECT FROM resources WHERE id = guests.resource_id);
