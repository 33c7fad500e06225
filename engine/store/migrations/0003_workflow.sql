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
