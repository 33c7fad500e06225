-- name: tally
SELECT body, coalesce((SELECT place FROM signals WHERE resource_id = $1 ORDER BY place DESC LIMIT 1), 0),
       EXISTS (SELECT FROM signals WHERE resource_id = $1 AND failed)
FROM metadata WHERE resource_id = $1;

-- name: has_signal
SELECT EXISTS (SELECT FROM signals WHERE resource_id = $1 AND key = $2);

-- name: put_signal
-- A repeat keeps its place.
INSERT INTO signals VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (resource_id, key) DO UPDATE SET failed = excluded.failed, body = excluded.body;

-- name: letters
SELECT digest FROM letters WHERE resource_id = $1 ORDER BY digest;

-- name: note_letters
INSERT INTO letters SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING RETURNING digest;
