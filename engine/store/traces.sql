-- name: save
INSERT INTO traces VALUES ($1, $2) ON CONFLICT (stack_id) DO UPDATE SET parent = excluded.parent;

-- name: parent
SELECT parent FROM traces WHERE stack_id = $1;
