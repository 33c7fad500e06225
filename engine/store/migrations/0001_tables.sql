-- Every `bytea` is encrypted. Text that users or the cloud supply is cleaned before it is stored.

CREATE SEQUENCE ids CACHE 1024;  -- of tasks and incarnations

-- Equality, for a join that must look each row up by its key. A plain `=` could be merged, which offers the planner a
-- walk of the whole index. It takes that while a table is nearly empty, as `tasks` mostly is, and the plan is then kept.
CREATE FUNCTION has_id(id bigint, wanted bigint) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT id = ANY (ARRAY[wanted])
$$;
CREATE FUNCTION has_name(stack_id text, name text, wanted_stack text, wanted text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT stack_id = ANY (ARRAY[wanted_stack COLLATE "C"]) AND name = wanted COLLATE "C"  -- a second ANY may be left to a filter
$$;

-- Templates, files, environments and revisions, once per project under a keyed hash.
CREATE TABLE documents (
    key        text COLLATE "C" PRIMARY KEY,
    refs       text[] NOT NULL,  -- the documents that this one names
    body       bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
ALTER TABLE documents ALTER body SET STORAGE EXTERNAL;  -- ciphertext does not compress

-- What lets work go on in a caller's name after the request has been answered.
CREATE TABLE credentials (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    body         bytea NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    unused_since timestamptz
);

-- Whoever changes anything in a tree of stacks first locks its root's row.
CREATE TABLE stacks (
    id               text COLLATE "C" PRIMARY KEY,
    project          text COLLATE "C" NOT NULL,
    name             text NOT NULL,
    root_id          text COLLATE "C" NOT NULL,
    ancestors        text[] COLLATE "C" NOT NULL,
    owner            text COLLATE "C",
    username         text,
    deadline         timestamptz NOT NULL,
    created_at       timestamptz NOT NULL,
    updated_at       timestamptz,
    deleted_at       timestamptz,
    action           text NOT NULL,
    status           text NOT NULL,
    reason           text NOT NULL,
    revision         text COLLATE "C" NOT NULL,
    good_revision    text COLLATE "C",
    description      text NOT NULL,
    timeout_mins     integer,
    disable_rollback boolean NOT NULL,
    tags             text[] NOT NULL,
    credential_id    bigint,
    traversal        bigint,
    flags            text[] NOT NULL,
    untidy           boolean NOT NULL,
    size             integer NOT NULL,
    tree_size        integer NOT NULL
) WITH (fillfactor = 70);
CREATE UNIQUE INDEX stack_names ON stacks (project, name) WHERE deleted_at IS NULL AND owner IS NULL;
CREATE INDEX nested_names ON stacks (project, name) WHERE deleted_at IS NULL AND owner IS NOT NULL;
CREATE INDEX stacks_by_project ON stacks (project, created_at, id);
CREATE INDEX live_roots ON stacks (project, created_at, id) WHERE deleted_at IS NULL AND owner IS NULL;
CREATE INDEX stacks_by_credential ON stacks (credential_id) WHERE credential_id IS NOT NULL;
CREATE INDEX deleted_stacks ON stacks (deleted_at) WHERE deleted_at IS NOT NULL;
CREATE INDEX stacks_by_root ON stacks (root_id);
CREATE INDEX stacks_by_parent ON stacks ((ancestors[cardinality(ancestors)])) WHERE owner IS NOT NULL;

-- The ids of the stacks up to that many levels below one, deleted ones included. It looks at no other part of the tree.
CREATE FUNCTION stacks_below(top text, levels integer) RETURNS TABLE (id text) LANGUAGE sql STABLE AS $$
    WITH RECURSIVE below (id, level) AS (
        SELECT top COLLATE "C", 0
        UNION ALL
        SELECT unnest(ARRAY(
            SELECT s.id FROM stacks s WHERE s.ancestors[cardinality(s.ancestors)] = below.id AND s.owner IS NOT NULL
        )), level + 1 FROM below WHERE level < levels
    )
    SELECT id FROM below WHERE level > 0
$$;

-- One row per incarnation.
CREATE TABLE resources (
    id          bigint PRIMARY KEY,
    stack_id    text COLLATE "C" NOT NULL,
    name        text COLLATE "C" NOT NULL,
    type        text NOT NULL,
    created_at  timestamptz NOT NULL,
    updated_at  timestamptz,
    current     boolean NOT NULL,
    action      text NOT NULL,
    status      text NOT NULL,
    reason      text NOT NULL,
    physical_id text COLLATE "C",
    child_id    text COLLATE "C",
    built_on    bigint[] NOT NULL,
    was_on      bigint[] NOT NULL,
    claims      text[] COLLATE "C" NOT NULL,
    state       bytea  -- null until the resource is first acted on
) WITH (fillfactor = 70);
CREATE INDEX resources_by_name ON resources (stack_id, name);
CREATE INDEX resources_by_object ON resources USING hash (physical_id) WHERE physical_id IS NOT NULL;
CREATE INDEX resources_by_claim ON resources USING gin (claims) WITH (fastupdate = off) WHERE claims <> '{}';

-- Whether an incarnation is current, and so is the owner of every stack around it. `s` is its own stack.
CREATE FUNCTION in_use(r resources, s stacks) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT r.current AND NOT EXISTS (
        SELECT FROM unnest(s.ancestors || s.id) around (id)
        JOIN resources owner ON owner.physical_id = around.id AND owner.child_id = around.id
        WHERE NOT owner.current
    )
$$;

-- Adopted and imported incarnations, until their root has converged with them. So long they are never deleted.
CREATE TABLE loans (
    root_id     text COLLATE "C" NOT NULL REFERENCES stacks ON DELETE CASCADE,
    resource_id bigint NOT NULL,
    PRIMARY KEY (root_id, resource_id)
);

-- Incarnations that are changing a parent object, or wait to. The first in each line has the turn.
CREATE TABLE turns (
    resource_id bigint PRIMARY KEY,
    root_id     text COLLATE "C" NOT NULL,
    stack_id    text COLLATE "C" NOT NULL,
    name        text COLLATE "C" NOT NULL,
    parent      text COLLATE "C" NOT NULL,
    place       bigint GENERATED ALWAYS AS IDENTITY
);
CREATE INDEX lines ON turns (root_id, parent, place);

-- Work that is still to do. A finished task is deleted.
CREATE TABLE tasks (
    id          bigint PRIMARY KEY,
    root_id     text COLLATE "C" NOT NULL,
    stack_id    text COLLATE "C" NOT NULL,
    name        text COLLATE "C" NOT NULL,
    kind        text NOT NULL,
    traversal   bigint,               -- null for a task that stands alone
    resource_id bigint,               -- for a task that concerns one incarnation
    requires    text[] NOT NULL,      -- the resources whose rows are handed over with the claim
    dependents  bigint[] NOT NULL,
    unmet       integer NOT NULL,
    due_at      timestamptz,          -- it may be claimed from then on
    payload     bytea,
    wakes       integer NOT NULL DEFAULT 0,
    cause       text,                 -- what it last waited for
    since       timestamptz,          -- when it began to wait for that
    cleared     text[] NOT NULL DEFAULT '{}',  -- hooks
    fate        text                  -- why its traversal ended without it
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
CREATE INDEX tasks_by_name ON tasks (stack_id, name);
CREATE INDEX signal_waiters ON tasks (stack_id, cause) WHERE cause ^@ 'signal';
CREATE INDEX twin_searches ON tasks (root_id) WHERE kind = 'twin';
CREATE INDEX tasks_by_due_time ON tasks (due_at) WHERE due_at IS NOT NULL;

-- On the name and not on the task, so that two traversals cannot both act on a resource.
CREATE TABLE leases (
    stack_id   text COLLATE "C" NOT NULL,
    name       text COLLATE "C" NOT NULL,
    task_id    bigint NOT NULL,
    token      bigint NOT NULL,
    expires_at timestamptz NOT NULL,
    lapses     integer NOT NULL,  -- how often in a row its holder went silent
    PRIMARY KEY (stack_id, name)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);

-- Written under the root's lock, so within a tree `id` is commit order.
CREATE TABLE events (
    id          bigint GENERATED ALWAYS AS IDENTITY,
    root_id     text COLLATE "C" NOT NULL,
    stack_id    text COLLATE "C" NOT NULL,
    name        text COLLATE "C" NOT NULL,  -- the stack's own for an event of the stack
    type        text NOT NULL,
    physical_id text,
    action      text NOT NULL,
    status      text NOT NULL,
    reason      text NOT NULL,
    properties  bytea,
    created_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (stack_id, id)
);
CREATE INDEX nested_events ON events (root_id, id) WHERE root_id <> stack_id;
CREATE INDEX failure_events ON events (stack_id, id) WHERE status = 'FAILED';
CREATE INDEX nested_failure_events ON events (root_id, id) WHERE root_id <> stack_id AND status = 'FAILED';

-- What has been laid over an incarnation's metadata since the template gave it.
CREATE TABLE metadata (
    resource_id bigint PRIMARY KEY,
    version     bigint NOT NULL,
    body        bytea NOT NULL
);

-- Entries of a handle's metadata, a row each, so that one more costs the same however many there are.
CREATE TABLE signals (
    resource_id bigint NOT NULL REFERENCES metadata ON DELETE CASCADE,
    key         text COLLATE "C" NOT NULL,  -- a keyed hash of its id
    place       integer NOT NULL,           -- from 1, without gaps
    failed      boolean NOT NULL,
    body        bytea NOT NULL,
    PRIMARY KEY (resource_id, key)
);
CREATE INDEX signals_by_place ON signals (resource_id, place);
CREATE INDEX failure_signals ON signals (resource_id) WHERE failed;

-- What a handle has taken from Swift or Zaqar and given a number, and so must not take again.
CREATE TABLE letters (
    resource_id bigint NOT NULL REFERENCES metadata ON DELETE CASCADE,
    digest      text COLLATE "C" NOT NULL,  -- of its key there. It is not keyed, so that an export can carry it
    PRIMARY KEY (resource_id, digest)
);

-- Credentials that Stoker issues and checks itself. Each is void once its incarnation's row is gone.
CREATE TABLE guests (
    id          text COLLATE "C" PRIMARY KEY,
    resource_id bigint NOT NULL UNIQUE,
    body        bytea NOT NULL
);

-- Where the API last listened, for workers that must tell a guest. It has one row at most.
CREATE TABLE listener (
    single boolean PRIMARY KEY DEFAULT true CHECK (single),
    url    text NOT NULL
);

-- In token mode, the cloud's project in which the objects are. It has one row at most.
CREATE TABLE home (
    single  boolean PRIMARY KEY DEFAULT true CHECK (single),
    project text NOT NULL
);

CREATE TABLE software_configs (
    id          text COLLATE "C" PRIMARY KEY,
    project     text COLLATE "C" NOT NULL,
    derived_for text COLLATE "C",  -- the deployment that it was made for, and goes with
    body        bytea NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX software_configs_by_project ON software_configs (project, created_at, id);
CREATE INDEX software_configs_by_deployment ON software_configs (derived_for) WHERE derived_for IS NOT NULL;

CREATE TABLE software_deployments (
    id         text COLLATE "C" PRIMARY KEY,
    project    text COLLATE "C" NOT NULL,
    server_id  text COLLATE "C" NOT NULL,
    config_id  text COLLATE "C" REFERENCES software_configs,  -- null until there is something to run
    stack_id   text COLLATE "C",  -- with `owner`, the resource that waits for it
    owner      text COLLATE "C",
    body       bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz
);
CREATE INDEX software_deployments_by_server ON software_deployments (project, server_id);
CREATE INDEX software_deployments_by_config ON software_deployments (config_id);

-- For operators to look at, and to save time. Nothing else depends on it: a dead worker is known by its leases.
CREATE TABLE workers (
    id         text COLLATE "C" PRIMARY KEY,
    host       text NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    seen_at    timestamptz NOT NULL DEFAULT now(),
    version    text NOT NULL DEFAULT '',
    pid        integer NOT NULL DEFAULT 0,
    slots      integer NOT NULL DEFAULT 0,
    running    integer NOT NULL DEFAULT 0,
    draining   boolean NOT NULL DEFAULT false,  -- an operator has asked it to stop
    missed     boolean NOT NULL DEFAULT false   -- its silence has been noticed
);

CREATE TABLE snapshots (
    id         text COLLATE "C" PRIMARY KEY,
    stack_id   text COLLATE "C" NOT NULL,
    name       text,
    revision   text COLLATE "C" NOT NULL,
    action     text NOT NULL,
    status     text NOT NULL,
    reason     text NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE INDEX snapshots_by_stack ON snapshots (stack_id);

CREATE TABLE snapshot_parts (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    snapshot_id text COLLATE "C" NOT NULL,
    path        text[] NOT NULL,
    body        bytea NOT NULL,
    UNIQUE (snapshot_id, path)
);

-- A snapshot ends with its traversal, however that comes about.
CREATE FUNCTION end_snapshot() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE snapshots SET
        status = CASE WHEN (NEW.action, NEW.status) = ('SNAPSHOT', 'COMPLETE') THEN 'COMPLETE' ELSE 'FAILED' END,
        reason = NEW.reason
    WHERE stack_id = NEW.id AND (action, status) = ('CREATE', 'IN_PROGRESS');
    RETURN NULL;
END $$;
CREATE TRIGGER end_snapshot AFTER UPDATE ON stacks FOR EACH ROW
WHEN (OLD.action = 'SNAPSHOT' AND OLD.traversal IS NOT NULL AND OLD.traversal IS DISTINCT FROM NEW.traversal)
EXECUTE FUNCTION end_snapshot();

-- Root stacks whose events are also sent elsewhere.
CREATE TABLE event_sinks (
    stack_id   text COLLATE "C" PRIMARY KEY,
    body       bytea NOT NULL,
    sent       bigint NOT NULL,  -- the last event that has gone
    held_until timestamptz NOT NULL DEFAULT now()
);

-- Each goal that a root stack has been given.
CREATE TABLE history (
    stack_id   text COLLATE "C" NOT NULL,
    number     integer NOT NULL,
    revision   text COLLATE "C" NOT NULL,  -- a document
    action     text NOT NULL,
    username   text,
    note       text NOT NULL,
    created_at timestamptz NOT NULL,
    outcome    text,      -- null until the next operation begins: so long it is the stack's own status
    approved   bigint[],  -- if it follows a plan, the incarnations that it may destroy
    PRIMARY KEY (stack_id, number)
);

-- What may be neither deleted nor replaced, with all below it. The empty path is the whole stack.
CREATE TABLE protections (
    stack_id text COLLATE "C" NOT NULL,  -- a root
    path     text COLLATE "C" NOT NULL,
    PRIMARY KEY (stack_id, path)
);

-- How a root stack is checked for drift, and what the last scheduled check found.
CREATE TABLE drift_watches (
    stack_id      text COLLATE "C" PRIMARY KEY,
    every_seconds integer,
    ignored       text[] NOT NULL,
    due_at        timestamptz,
    report        bytea
);
CREATE INDEX drift_watches_by_due_time ON drift_watches (due_at) WHERE due_at IS NOT NULL;

-- When some worker next prunes. It has one row.
CREATE TABLE pruning (
    due_at timestamptz NOT NULL
);
INSERT INTO pruning VALUES (now());

-- Documents that nothing named when they were last looked at. One is deleted only together with its row here.
CREATE TABLE unused_documents (
    key   text COLLATE "C" PRIMARY KEY,
    since timestamptz NOT NULL DEFAULT now()
);

-- This runs even for a document that is there already. So either the pruner passes over it and what it names,
-- or the insert waits for the pruner and then stores it again.
CREATE FUNCTION spare_documents() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM unused_documents WHERE key = ANY (NEW.refs || NEW.key);
    RETURN NEW;
END $$;
CREATE TRIGGER spare_documents BEFORE INSERT ON documents FOR EACH ROW EXECUTE FUNCTION spare_documents();

-- A process does not send back the documents that it has read. One that then slept for hours has to start again.
CREATE FUNCTION require_documents() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT unnest(array_remove(NEW.refs, '')) EXCEPT SELECT key FROM documents WHERE key = ANY (NEW.refs)) THEN
        RAISE serialization_failure USING MESSAGE = 'a goal names a document that has been pruned';
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER require_documents AFTER INSERT ON documents FOR EACH ROW WHEN (NEW.refs <> '{}')
EXECUTE FUNCTION require_documents();

-- The key of all keyed hashes. It is sealed like any other value, so hashes stay the same when the secret changes.
CREATE TABLE hash_key (
    single boolean PRIMARY KEY DEFAULT true CHECK (single),
    body   bytea NOT NULL
);

-- With tracing on, the span of the request that began a root stack's latest operation.
CREATE TABLE traces (
    stack_id text COLLATE "C" PRIMARY KEY REFERENCES stacks ON DELETE CASCADE,
    parent   text NOT NULL  -- a traceparent header
);
