-- name: propose_hash_key
INSERT INTO hash_key (body) VALUES ($1) ON CONFLICT DO NOTHING;

-- name: hash_key
SELECT body FROM hash_key;

-- name: sealed_columns
-- Every bytea is sealed. Asking the catalog means that a new table cannot be missed.
SELECT c.oid::regclass::text, quote_ident(a.attname)
FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
WHERE c.relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'hash_key'::regclass)
  AND c.relkind = 'r' AND a.atttypid = 'bytea'::regtype AND NOT a.attisdropped
ORDER BY 1, 2;

-- name: stale
SELECT ctid FROM {table} WHERE substring({column} FOR length($1::bytea)) <> $1 LIMIT $2;

-- name: take
-- It waits for nobody, so it needs no root's lock. A row that is skipped comes up in the next round.
SELECT ctid, {column} FROM {table} WHERE ctid = ANY ($1::tid[]) AND {column} IS NOT NULL FOR NO KEY UPDATE SKIP LOCKED;

-- name: put
UPDATE {table} SET {column} = $2 WHERE ctid = $1;
