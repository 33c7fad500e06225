-- name: of_resource
SELECT id, body FROM guests WHERE resource_id = $1;

-- name: issue
-- Two who ask at once get the same credential.
INSERT INTO guests AS old (resource_id, id, body) VALUES ($1, $2, $3)
ON CONFLICT (resource_id) DO UPDATE SET body = old.body
RETURNING id, body;

-- name: holder
SELECT guests.body, resources AS resource, stacks AS stack
FROM guests
JOIN resources ON resources.id = guests.resource_id
JOIN stacks ON stacks.id = resources.stack_id AND stacks.deleted_at IS NULL
WHERE guests.id = $1;

-- name: forget
WITH revoked AS (DELETE FROM guests WHERE resource_id = $1)
DELETE FROM metadata WHERE resource_id = $1;

-- name: forget_orphans
WITH revoked AS (DELETE FROM guests WHERE NOT EXISTS (SELECT FROM resources WHERE id = resource_id))
DELETE FROM metadata WHERE NOT EXISTS (SELECT FROM resources WHERE id = resource_id);

-- name: announce
INSERT INTO listener (url) VALUES ($1) ON CONFLICT (single) DO UPDATE SET url = excluded.url;

-- name: listener
SELECT url FROM listener;
