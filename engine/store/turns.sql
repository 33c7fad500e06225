-- name: join
INSERT INTO turns (resource_id, root_id, stack_id, name, parent) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING;

-- name: is_behind
SELECT EXISTS (
    SELECT FROM turns mine JOIN turns other USING (root_id, parent) WHERE mine.resource_id = $1 AND other.place < mine.place
);

-- name: leave
-- Gives the one that is first from now on.
WITH gone AS (DELETE FROM turns WHERE resource_id = $1 RETURNING root_id, parent)
SELECT stack_id, name FROM gone JOIN turns USING (root_id, parent) WHERE resource_id <> $1 ORDER BY place LIMIT 1;
