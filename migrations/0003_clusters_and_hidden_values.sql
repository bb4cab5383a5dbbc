-- Which cluster each scope is. A cluster may have several.
CREATE TABLE fieldwarden.clusters (
    scope text PRIMARY KEY,
    cluster text NOT NULL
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
