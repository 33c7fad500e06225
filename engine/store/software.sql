-- name: config
SELECT * FROM software_configs WHERE project = $1 AND id = $2;

-- name: configs
SELECT * FROM software_configs WHERE {conditions} ORDER BY created_at, id LIMIT $1;

-- name: add_config
INSERT INTO software_configs (project, id, derived_for, body) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING;

-- name: remove_config
DELETE FROM software_configs WHERE project = $1 AND id = $2;

-- name: remove_derived
DELETE FROM software_configs AS config
WHERE project = $1 AND derived_for = $2
  AND NOT EXISTS (SELECT FROM software_deployments WHERE config_id = config.id);

-- name: deployment
SELECT * FROM software_deployments WHERE project = $1 AND id = $2;

-- name: lock_deployment
SELECT * FROM software_deployments WHERE project = $1 AND id = $2 FOR UPDATE;

-- name: deployments
SELECT * FROM software_deployments WHERE {conditions} ORDER BY created_at, id;

-- name: add_deployment
INSERT INTO software_deployments (project, id, server_id, config_id, stack_id, owner, body)
VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING;

-- name: write_deployment
UPDATE software_deployments SET config_id = $3, body = $4, updated_at = now()
WHERE project = $1 AND id = $2
RETURNING *;

-- name: remove_deployment
DELETE FROM software_deployments WHERE project = $1 AND id = $2;

-- name: offered
SELECT config.*
FROM software_deployments AS deployment JOIN software_configs AS config ON config.id = deployment.config_id
WHERE deployment.project = $1 AND deployment.server_id = $2
ORDER BY deployment.created_at, deployment.id;

-- name: server
-- Only the project's own servers, so that nobody can deploy to a stranger's.
SELECT resources.*
FROM resources
JOIN metadata ON metadata.resource_id = resources.id
WHERE resources.physical_id = $2 AND (SELECT project FROM stacks WHERE id = resources.stack_id) = $1
LIMIT 1;

-- name: metadata
SELECT body FROM metadata WHERE resource_id = $1;

-- name: hold
SELECT body FROM metadata WHERE resource_id = $1 FOR UPDATE;
