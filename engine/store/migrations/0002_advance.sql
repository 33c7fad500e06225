-- The hot path: a worker stores a batch of results and claims more work in one round trip and one commit.

CREATE TYPE new_event AS (
    root_id text, stack_id text, name text, type text, physical_id text,
    action text, status text, reason text, properties bytea
);

CREATE TYPE step_result AS (
    root_id text, stack_id text, name text, task_id bigint, token bigint, wakes integer,
    outcome text, starts boolean, saved resources[], chosen bigint, removed bigint, events new_event[],
    delay double precision, cause text
);

CREATE TYPE claimed AS (task tasks, token bigint, lapses integer);

-- Stores the results whose leases still hold. Gives the tasks of the others, and the tasks that became due.
CREATE FUNCTION store_results(results step_result[], moment timestamptz, OUT refused bigint[], OUT ready bigint[])
LANGUAGE plpgsql AS $$
BEGIN
    WITH judged AS MATERIALIZED (
        SELECT r.*, l.token IS NOT NULL AS held,
               l.token IS NOT NULL AND NOT (r.starts AND t.fate IS NOT NULL) AS accepted
        FROM unnest(results) r
        LEFT JOIN leases l ON has_name(l.stack_id, l.name, r.stack_id, r.name) AND l.token = r.token
        LEFT JOIN tasks t ON r.starts AND has_id(t.id, r.task_id)
    ), saved AS (
        -- `current` is left alone: a task that outlived its traversal knows nothing of the new goal.
        INSERT INTO resources SELECT s.* FROM judged r, unnest(r.saved) s WHERE r.accepted
        ON CONFLICT (id) DO UPDATE SET
            type = excluded.type, action = excluded.action, status = excluded.status, reason = excluded.reason,
            physical_id = excluded.physical_id, child_id = excluded.child_id, built_on = excluded.built_on,
            was_on = excluded.was_on, claims = excluded.claims, updated_at = excluded.updated_at,
            state = excluded.state
    ), removed AS (
        DELETE FROM resources WHERE id = ANY (ARRAY(SELECT removed FROM judged WHERE accepted AND removed IS NOT NULL))
    ), told AS (
        INSERT INTO events (root_id, stack_id, name, type, physical_id, action, status, reason, properties, created_at)
        SELECT e.*, moment FROM judged r, unnest(r.events) e WHERE r.accepted
    ), waiting AS (
        -- If the task was woken while it ran, what it waits for may have happened already.
        UPDATE tasks t SET
            due_at = CASE WHEN t.wakes = r.wakes THEN moment + make_interval(secs => r.delay) ELSE moment END,
            since = CASE WHEN t.cause = r.cause THEN t.since ELSE moment END,
            cause = r.cause
        FROM judged r WHERE r.accepted AND r.outcome = 'waiting' AND has_id(t.id, r.task_id)
    ), ended AS (
        DELETE FROM tasks t USING judged r
        WHERE r.accepted AND r.outcome IN ('done', 'failed') AND has_id(t.id, r.task_id)
        RETURNING t.dependents, r.outcome
    ), released AS (
        UPDATE tasks t SET unmet = t.unmet - met.count, due_at = CASE WHEN t.unmet = met.count THEN moment ELSE t.due_at END
        FROM (SELECT id, count(*) FROM ended, unnest(dependents) id WHERE outcome = 'done' GROUP BY id) met
        WHERE has_id(t.id, met.id)
        RETURNING t.id, t.unmet
    ), freed AS (
        DELETE FROM leases l USING judged r
        WHERE r.held AND (r.outcome <> 'going on' OR NOT r.accepted)
          AND has_name(l.stack_id, l.name, r.stack_id, r.name)
    )
    SELECT ARRAY(SELECT task_id FROM judged WHERE NOT accepted), ARRAY(SELECT id FROM released WHERE unmet = 0)
    INTO refused, ready;

    UPDATE resources s SET current = NOT s.current FROM unnest(results) r
    WHERE r.chosen IS NOT NULL AND r.task_id <> ALL (refused)
      AND has_name(s.stack_id, s.name, r.stack_id, r.name) AND s.current <> (s.id = r.chosen);

    -- Whoever was kept out by one of these leases, or was woken under it.
    ready := ready || ARRAY(
        SELECT t.id FROM unnest(results) r
        JOIN tasks t ON has_name(t.stack_id, t.name, r.stack_id, r.name)
        WHERE (r.outcome <> 'going on' OR r.task_id = ANY (refused)) AND coalesce(t.due_at <= moment, false)
    );
END $$;

-- Leases those of the tasks that are due and whose names are free.
CREATE FUNCTION claim_tasks(ids bigint[], moment timestamptz, lease interval, OUT claims claimed[])
LANGUAGE plpgsql AS $$
BEGIN
    WITH due AS MATERIALIZED (
        SELECT DISTINCT ON (stack_id, name) id, stack_id, name
        FROM (SELECT id, stack_id, name, fate FROM tasks WHERE id = ANY (ids) AND coalesce(due_at <= moment, false) OFFSET 0) t
        ORDER BY stack_id, name, fate NULLS FIRST
    ), leased AS (
        INSERT INTO leases AS l SELECT stack_id, name, id, nextval('ids'), moment + lease, 0 FROM due
        ON CONFLICT (stack_id, name) DO UPDATE SET
            task_id = excluded.task_id, token = excluded.token, expires_at = excluded.expires_at,
            -- From the second on, a lapse counts only against a task that ran alone: see workers/suspects.py.
            lapses = CASE WHEN l.task_id = excluded.task_id THEN greatest(l.lapses, least(l.lapses + 1, 2)) ELSE 0 END
        WHERE l.expires_at < moment
        RETURNING task_id, token, lapses
    )
    SELECT ARRAY(SELECT ROW(t, l.token, l.lapses)::claimed FROM leased l JOIN tasks t ON has_id(t.id, l.task_id)) INTO claims;
END $$;

-- Stores `results`, then claims `wanted` and up to `room` of what the results released. The rest is `ready`.
CREATE FUNCTION advance(
    results step_result[], wanted bigint[], room integer, lease interval,
    OUT refused bigint[], OUT ready bigint[], OUT claims claimed[],
    OUT their_stacks stacks[], OUT their_rows resources[], OUT moment timestamptz
) LANGUAGE plpgsql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off
SET jit = off SET plan_cache_mode = force_generic_plan
AS $$
BEGIN
    PERFORM FROM stacks WHERE id = ANY (ARRAY(
        SELECT root_id COLLATE "C" FROM unnest(results) UNION SELECT root_id FROM tasks WHERE id = ANY (wanted)
    )) ORDER BY id FOR NO KEY UPDATE;
    moment := clock_timestamp();

    IF cardinality(results) > 0 THEN
        SELECT * FROM store_results(results, moment) INTO refused, ready;
        wanted := wanted || ready[:room];
        ready := ready[room + 1:];
    END IF;
    IF cardinality(wanted) = 0 THEN
        RETURN;
    END IF;

    claims := claim_tasks(wanted, moment, lease);
    SELECT
        ARRAY(SELECT s FROM stacks s WHERE id = ANY (ARRAY(SELECT DISTINCT (task).stack_id FROM unnest(claims)))),
        ARRAY(
            SELECT r FROM (
                SELECT DISTINCT (task).stack_id,
                       unnest(CASE WHEN (task).cause IS NULL THEN (task).requires END || (task).name) AS name
                FROM unnest(claims)
            ) needed JOIN resources r ON has_name(r.stack_id, r.name, needed.stack_id, needed.name)
        )
    INTO their_stacks, their_rows;
END $$;
