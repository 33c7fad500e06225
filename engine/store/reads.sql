-- name: stacks
SELECT * FROM stacks WHERE id = ANY ($1);

-- name: named
SELECT r.* FROM unnest($1::text[], $2::text[]) wanted (stack_id, name)
JOIN resources r ON has_name(r.stack_id, r.name, wanted.stack_id, wanted.name);

-- name: in_stack
SELECT * FROM resources WHERE stack_id = ANY ($1);

-- name: has_failures
SELECT EXISTS (SELECT FROM resources WHERE stack_id = $1 AND current AND status = 'FAILED');

-- name: needs_mending
-- Whether a resource in or below the stack $1 has failed, is unfinished or suspended, or has lost its nested stack.
SELECT EXISTS (
    SELECT FROM resources r WHERE r.stack_id = ANY ($1::text || ARRAY(SELECT id FROM stacks_below($1, $2))) AND r.current AND (
        r.status <> 'COMPLETE' OR r.action IN ('INIT', 'SUSPEND')
        OR r.child_id IS NOT NULL
        AND (SELECT status = 'COMPLETE' AND deleted_at IS NULL FROM stacks WHERE id = r.child_id) IS NOT TRUE
    )
);

-- name: credentials
SELECT id, body FROM credentials WHERE id = ANY ($1::bigint[]);

-- name: holders
-- The incarnations, in any stack, whose object has this id.
SELECT r AS row, s.root_id FROM resources r JOIN stacks s ON s.id = r.stack_id WHERE r.physical_id = $1;

-- name: claimants
-- Those in a tree that hold one of the claims. The columns are those of `Claimant`.
SELECT r AS row,
       NOT in_use(r, s),
       EXISTS (SELECT FROM tasks t WHERE (t.stack_id, t.name) = (r.stack_id, r.name) AND t.kind = 'release'),
       EXISTS (
           SELECT FROM tasks t WHERE (t.stack_id, t.name) = (r.stack_id, r.name) AND t.kind = 'converge' AND t.fate IS NULL
       )
FROM resources r JOIN stacks s ON s.id = r.stack_id
WHERE r.claims && $2 AND r.claims <> '{}' AND s.root_id || '' = $1;

-- name: twin_searches
SELECT stack_id, name, wakes > 0 FROM tasks WHERE root_id = $1 AND kind = 'twin';
