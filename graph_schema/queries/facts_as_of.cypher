// The facts that held on a date (by default now).
// $date = null

WITH CASE WHEN $date IS NULL THEN datetime() ELSE datetime($date) END AS moment
MATCH (f:Fact {user_id: $user_id})-[:SUBJECT]->(who:Entity)
WHERE coalesce(f.valid_at, f.recorded_at, moment) <= moment AND (f.invalid_at IS NULL OR moment < f.invalid_at)
RETURN who.name AS person, f.text AS text, f.valid_at AS since, f.invalid_at AS until
ORDER BY person, text, since
