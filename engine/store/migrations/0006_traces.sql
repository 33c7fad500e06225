-- With tracing on, the span of the request that began a root stack's latest operation.
CREATE TABLE traces (
    stack_id text COLLATE "C" PRIMARY KEY REFERENCES stacks ON DELETE CASCADE,
    parent   text NOT NULL  -- a traceparent header
);
