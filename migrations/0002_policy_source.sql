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

-- With `pruned_xid`, the last commit that has been pruned. Null stands for all of that transaction.
ALTER TABLE fieldwarden.settings ADD COLUMN pruned_seq bigint;

-- If it is set, it is an earlier `state`, and `state` has only the head and the fields that have changed since.
ALTER TABLE fieldwarden.resources ADD COLUMN base text;
DO $$ BEGIN
    ALTER TABLE fieldwarden.resources ALTER base SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    NULL;
END $$;

CREATE OR REPLACE VIEW fieldwarden.ownership AS
SELECT r.scope, r.kind, r.name,
    field ->> 'path' AS path,
    fieldwarden.shown(field -> 'seen') AS value,
    field ->> 'writer' AS writer,
    coalesce(owned.owners, '{}') AS owners,
    owned.basis AS owner_basis,
    fieldwarden.stored_time(owned.since) AS owned_since,
    entry ->> 'manager' AS manager,
    fieldwarden.shown(coalesce(entry -> 'declared', field -> 'seen')) AS wanted,
    entry ->> 'unmet' AS unmet_reason,
    entry ->> 'rule' AS rule
FROM fieldwarden.resources r
CROSS JOIN LATERAL (SELECT fieldwarden.readable(r.state) AS state, fieldwarden.readable(r.base) AS base OFFSET 0) stored
CROSS JOIN LATERAL (
    SELECT coalesce(stored.state -> 'changed' -> (place - 1)::text, earlier) AS field
    FROM jsonb_array_elements(CASE WHEN stored.state ? 'changed' THEN stored.base ELSE stored.state END -> 'fields')
        WITH ORDINALITY listed(earlier, place)
    OFFSET 0
) latest
CROSS JOIN LATERAL jsonb_array_elements(field -> 'entries') entry
LEFT JOIN LATERAL (
    SELECT 1 AS rank, 'HOLD' AS basis, ARRAY[hold ->> 'holder'] AS owners, hold -> 'since' AS since
    FROM (SELECT stored.state -> 'head' -> 'holds' -> (field ->> 'hold')::int AS hold) covering
    WHERE fieldwarden.stored_time(hold -> 'until') > now()
    UNION ALL
    SELECT 2, 'RULE', ARRAY[other ->> 'ruleOwner'], other -> 'since'
    FROM jsonb_array_elements(field -> 'entries') other
    WHERE other ? 'ruleOwner' AND NOT other ? 'dropping'
    UNION ALL
    SELECT 3, 'CLAIM', array_agg(other ->> 'manager'), to_jsonb(min((other -> 'since')::bigint))
    FROM jsonb_array_elements(field -> 'entries') other
    WHERE NOT other ? 'unclaimed'
    HAVING count(*) > 0
    ORDER BY rank, since
    LIMIT 1
) owned ON true
WHERE entry ? 'dropping' OR coalesce(entry -> 'declared', field -> 'seen') NOT IN ('null', '[]');

-- A candidate policy for each kind, and what it would have done otherwise. Neither is in an export.
CREATE TABLE fieldwarden.shadows (
    id uuid PRIMARY KEY,
    kind text NOT NULL UNIQUE,
    -- As in `policies`, with the revision that was in force when it was started.
    source text NOT NULL,
    body text NOT NULL,
    revision bigint NOT NULL,
    created_at timestamptz NOT NULL,
    compared bigint NOT NULL DEFAULT 0,
    differing bigint NOT NULL DEFAULT 0,
    skipped bigint NOT NULL DEFAULT 0
);

CREATE TABLE fieldwarden.shadow_differences (
    shadow_id uuid NOT NULL REFERENCES fieldwarden.shadows ON DELETE CASCADE,
    -- A hash of the resource, the manager and the path.
    place bigint NOT NULL,
    is_removal boolean NOT NULL,
    at timestamptz NOT NULL,
    finding text NOT NULL,
    PRIMARY KEY (shadow_id, place)
);
