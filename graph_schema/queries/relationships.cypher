// The typed relationships of a person or thing (by default the owner), past ones too.
// $name = ""

MATCH (e:Entity {user_id: $user_id})
WHERE ($name = '' AND e.owner = true)
   OR toLower(e.name) = toLower($name) OR any(alias IN e.aliases WHERE toLower(alias) = toLower($name))
MATCH (a:Entity {user_id: $user_id})-[r]->(b:Entity)
WHERE a.id = e.id OR b.id = e.id
RETURN a.name AS subject, type(r) AS type, b.name AS object, r.role AS role, r.valid_at AS since, r.invalid_at AS until
ORDER BY type, since, subject, object
