-- name: place
-- A row that was only waiting for the name makes way. A deployment tells its owner by name, so it moves too.
WITH arriving AS MATERIALIZED (
    SELECT r.*, was.stack_id AS old_stack_id, was.name AS old_name
    FROM unnest($1::resources[]) r LEFT JOIN resources was USING (id)
), waiting AS (
    DELETE FROM resources r USING arriving a
    WHERE (r.stack_id, r.name) = (a.stack_id, a.name) AND r.id <> ALL (ARRAY(SELECT id FROM arriving))
), children AS (
    UPDATE stacks s SET owner = a.name FROM arriving a WHERE s.id = a.child_id
), deployments AS (
    UPDATE software_deployments d SET stack_id = a.stack_id, owner = a.name FROM arriving a
    WHERE d.id = a.physical_id AND (d.stack_id, d.owner) = (a.old_stack_id, a.old_name)
)
INSERT INTO resources SELECT * FROM unnest($1::resources[])
ON CONFLICT (id) DO UPDATE SET stack_id = excluded.stack_id, name = excluded.name;

-- name: move_protections
-- The new path may be protected already, if its resource was never made.
WITH moved AS (DELETE FROM protections WHERE stack_id = $1 AND (path = $2 OR starts_with(path, $2 || '/')) RETURNING path)
INSERT INTO protections SELECT $1, $3 || substr(path, length($2) + 1) FROM moved ON CONFLICT DO NOTHING;

-- name: has_guest
SELECT EXISTS (SELECT FROM guests WHERE resource_id = $1);
