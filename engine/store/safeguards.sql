-- name: of_roots
-- The columns after the first are those of `Safeguards`.
SELECT s.id,
       ARRAY(SELECT path FROM protections p WHERE p.stack_id = s.id ORDER BY path),
       coalesce((SELECT ignored FROM drift_watches w WHERE w.stack_id = s.id), '{}'),
       running.created_at, running.approved
FROM stacks s LEFT JOIN LATERAL (
    SELECT * FROM history h WHERE h.stack_id = s.id ORDER BY number DESC LIMIT 1
) running ON running.outcome IS NULL AND s.traversal IS NOT NULL
WHERE s.id = ANY ($1);

-- name: protect
INSERT INTO protections VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: unprotect
DELETE FROM protections WHERE stack_id = $1 AND path = $2 RETURNING path;

-- name: basis
-- It changes with any goal of the tree, and whenever an object is made, removed or fails.
SELECT md5(string_agg(part, ',' ORDER BY part)) FROM (
    SELECT concat(s.id, s.revision, s.traversal) AS part FROM stacks s WHERE s.root_id = $1 AND s.deleted_at IS NULL
    UNION ALL
    SELECT concat(r.id, r.current, r.status = 'FAILED', r.physical_id)
    FROM stacks s JOIN resources r ON r.stack_id = s.id WHERE s.root_id = $1
) parts;
