// All that is known of one person or thing (by default the owner).
// $name = ""

MATCH (e:Entity {user_id: $user_id})
WHERE ($name = '' AND e.owner = true)
   OR toLower(e.name) = toLower($name) OR any(alias IN e.aliases WHERE toLower(alias) = toLower($name))
MATCH (item)-[:SUBJECT|ABOUT]->(e)
WHERE NOT coalesce(item.correction, '') IN ['retracted', 'corrected']
RETURN DISTINCT labels(item)[0] AS layer, item.text AS text, coalesce(item.start_at, item.valid_at) AS at,
       item.invalid_at AS until
ORDER BY at, text, layer, until
