// What a person (by default the owner) likes and dislikes now.
// $person = ""

MATCH (who:Entity {user_id: $user_id})
WHERE ($person = '' AND who.owner = true)
   OR toLower(who.name) = toLower($person) OR any(alias IN who.aliases WHERE toLower(alias) = toLower($person))
MATCH (p:Preference)-[:SUBJECT]->(who)
WHERE p.kind = 'taste' AND p.invalid_at IS NULL
RETURN p.polarity AS polarity, p.target AS target, p.strength AS strength, p.valid_at AS since,
       p.confidence AS confidence
ORDER BY strength DESC, target, polarity, since
