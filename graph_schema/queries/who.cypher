// Who now lives in, works at or uses something (by default anything).
// $type = "LIVES_IN"
// $name = ""

MATCH (who:Entity {user_id: $user_id})-[r]->(e:Entity)
WHERE type(r) = toUpper($type) AND r.invalid_at IS NULL AND ($name = ''
   OR toLower(e.name) = toLower($name) OR any(alias IN e.aliases WHERE toLower(alias) = toLower($name)))
RETURN e.name AS name, who.name AS who, r.valid_at AS since
ORDER BY name, who, since
