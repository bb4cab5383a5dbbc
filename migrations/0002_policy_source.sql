-- For a policy that extends another, `body` has the whole and `source` the text as it was applied.
ALTER TABLE fieldwarden.policies ADD COLUMN source text;

ALTER TABLE fieldwarden.pauses ADD COLUMN starts_at timestamptz, ADD COLUMN exceptions text[] NOT NULL DEFAULT '{}';

-- The writes that Admit has lately let through, until they are observed. Losing one costs only the name of a
-- user, so they wait for no disk, and are in no export.
CREATE UNLOGGED TABLE fieldwarden.passes (
    -- A hash of the resource, its uid and the version that the write started from.
    start uuid NOT NULL,
    at timestamptz NOT NULL DEFAULT now(),
    writer text NOT NULL,
    user_name text NOT NULL,
    marks bigint[] NOT NULL
);
CREATE INDEX passes_by_start ON fieldwarden.passes (start);

CREATE OR REPLACE VIEW fieldwarden.history AS
SELECT c.seq || '.' || (e.place - 1) AS event_id,
    c.at AS time,
    e.event ->> 'type' AS type,
    c.scope, c.kind, c.name,
    e.event ->> 'manager' AS manager,
    (e.event ->> 'decision')::uuid AS decision_id,
    (stored.body ->> 'policyRevision')::bigint AS policy_revision,
    stored.body -> 'source' ->> 'name' AS source_name,
    stored.body -> 'source' ->> 'uid' AS source_uid,
    (stored.body -> 'source' ->> 'generation')::bigint AS source_generation,
    stored.body ->> 'caller' AS caller,
    stored.body ->> 'traceId' AS trace_id,
    e.event ->> 'summary' AS summary,
    change ->> 'path' AS path,
    change -> 'before' AS before,
    change -> 'after' AS after,
    change ->> 'reason' AS reason,
    change ->> 'rule' AS rule,
    change ->> 'message' AS message,
    e.event ->> 'user' AS user_name
FROM fieldwarden.commits c
CROSS JOIN LATERAL (SELECT fieldwarden.readable(c.events) AS body OFFSET 0) stored
CROSS JOIN LATERAL jsonb_array_elements(stored.body -> 'events') WITH ORDINALITY e(event, place)
LEFT JOIN LATERAL jsonb_array_elements(e.event -> 'changes') change ON true;
