// What holds now of a person (by default the owner).
// $person = ""

MATCH (who:Entity {user_id: $user_id})
WHERE ($person = '' AND who.owner = true)
   OR toLower(who.name) = toLower($person) OR any(alias IN who.aliases WHERE toLower(alias) = toLower($person))
MATCH (f:Fact)-[:SUBJECT]->(who)
WHERE f.invalid_at IS NULL
RETURN f.predicate AS predicate, f.value AS value, f.text AS text, f.valid_at AS since, f.confidence AS confidence
ORDER BY predicate, text, since
