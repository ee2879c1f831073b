// Every value that a predicate has had, such as each home or employer.
// $predicate = "lives_in"

MATCH (f:Fact {user_id: $user_id})-[:SUBJECT]->(who:Entity)
WHERE f.predicate = $predicate AND NOT coalesce(f.correction, '') IN ['retracted', 'corrected']
RETURN who.name AS person, f.value AS value, f.valid_at AS since, f.invalid_at AS until
ORDER BY person, since, value, until
