CREATE INDEX deleted_stacks ON stacks (deleted_at) WHERE deleted_at IS NOT NULL;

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
