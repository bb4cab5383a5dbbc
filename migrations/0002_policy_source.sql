-- For a policy that extends another, `body` has the whole and `source` the text as it was applied.
ALTER TABLE fieldwarden.policies ADD COLUMN source text;
