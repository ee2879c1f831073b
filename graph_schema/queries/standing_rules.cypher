// The constraints and instructions that hold now.

MATCH (p:Preference {user_id: $user_id})
WHERE p.kind IN ['constraint', 'instruction'] AND p.invalid_at IS NULL
RETURN p.kind AS kind, p.text AS text, p.valid_at AS since
ORDER BY kind, text, since
