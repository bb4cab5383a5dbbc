-- Which cluster each scope is. A cluster may have several.
CREATE TABLE fieldwarden.clusters (
    scope text PRIMARY KEY,
    cluster text NOT NULL
);

-- What each agent last reported, as the API's JSON. It reports again within seconds, so this is in no export.
CREATE TABLE fieldwarden.agents (
    scope text NOT NULL,
    id text NOT NULL,
    reported_at timestamptz NOT NULL,
    report text NOT NULL,
    PRIMARY KEY (scope, id)
);

-- A hidden value is stored as a secret is, with what to show for it.
CREATE OR REPLACE FUNCTION fieldwarden.shown(wish jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN wish = 'null' THEN NULL
    WHEN jsonb_typeof(wish) = 'array' THEN coalesce(wish -> 0, wish)
    WHEN jsonb_typeof(wish) <> 'object' THEN wish
    WHEN wish ? 'secret' THEN coalesce(wish -> 'shown', '"(sensitive)"')
    ELSE coalesce(wish -> 'order', wish)
END;

-- A kind's own policy has an empty name. An exception has the scope and the name, or prefix, that it is for.
ALTER TABLE fieldwarden.policies
    ADD COLUMN scope text COLLATE "C" NOT NULL DEFAULT '',
    ADD COLUMN name text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT policies_pkey,
    ADD PRIMARY KEY (kind, scope, name, revision);

-- When the history is next due the end of a fight or a hold. It is far off while the only fights are held off.
ALTER TABLE fieldwarden.resources ADD COLUMN due_at timestamptz;
CREATE INDEX resources_due ON fieldwarden.resources (due_at) WHERE due_at IS NOT NULL;

-- What a manager has decided for a plan that it has yet to carry out. It can plan again, so this is in no export.
CREATE TABLE fieldwarden.plans (
    -- A hash of the scope, the manager and the plan's id.
    name bytea PRIMARY KEY,
    saved_at timestamptz NOT NULL DEFAULT now(),
    notes bytea NOT NULL
);

ALTER TABLE fieldwarden.pauses ADD COLUMN set_by text NOT NULL DEFAULT '';
