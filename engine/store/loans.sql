-- name: add
INSERT INTO loans SELECT $1, unnest($2::bigint[]) ON CONFLICT DO NOTHING;

-- name: has
SELECT EXISTS (SELECT FROM loans WHERE root_id = $1 AND resource_id = $2);

-- name: settle
-- Those that are in use, themselves and with every stack around them.
DELETE FROM loans l USING resources r, stacks s
WHERE l.root_id = ANY ($1) AND r.id = l.resource_id AND s.id = r.stack_id AND r.current AND NOT EXISTS (
    SELECT FROM unnest(s.ancestors || s.id) around (id)
    JOIN resources owner ON owner.physical_id = around.id AND owner.child_id = around.id
    WHERE NOT owner.current
);
