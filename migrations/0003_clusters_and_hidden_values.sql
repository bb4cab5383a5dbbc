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
