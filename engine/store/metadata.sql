-- name: read
SELECT body, ARRAY(SELECT body FROM signals WHERE resource_id = $1 ORDER BY place) FROM metadata WHERE resource_id = $1;

-- name: lock
-- Makes the row if need be, and holds it until the transaction ends.
INSERT INTO metadata AS old VALUES ($1, 1, $2)
ON CONFLICT (resource_id) DO UPDATE SET version = old.version + 1
RETURNING body;

-- name: write
UPDATE metadata SET body = $2 WHERE resource_id = $1;

-- name: owner
SELECT stacks.project, resources.physical_id
FROM resources JOIN stacks ON stacks.id = resources.stack_id
WHERE resources.id = $1;

-- name: peer
-- The `||` keeps a cached plan from walking the stack's resources.
SELECT * FROM resources WHERE stack_id = $1 AND name = $2 AND current
UNION ALL
SELECT * FROM resources WHERE stack_id || '' = $1 AND physical_id = $2 AND current
LIMIT 1;

-- name: peers
SELECT * FROM resources WHERE stack_id = $1 AND current AND physical_id IS NOT NULL;
