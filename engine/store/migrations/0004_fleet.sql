-- What a worker says of itself with each heartbeat, and an operator's request that it stop.
ALTER TABLE workers
    ADD version  text NOT NULL DEFAULT '',
    ADD pid      integer NOT NULL DEFAULT 0,
    ADD slots    integer NOT NULL DEFAULT 0,
    ADD running  integer NOT NULL DEFAULT 0,
    ADD draining boolean NOT NULL DEFAULT false;
