-- name: add
INSERT INTO loans SELECT $1, unnest($2::bigint[]) ON CONFLICT DO NOTHING;

-- name: has
SELECT EXISTS (SELECT FROM loans WHERE root_id = $1 AND resource_id = $2);

-- name: settle
DELETE FROM loans l USING resources r, stacks s
WHERE l.root_id = ANY ($1) AND r.id = l.resource_id AND s.id = r.stack_id AND in_use(r, s);
