// How tastes changed: each preference beside what replaced it.
// $about = ""

MATCH (newer)-[:SUPERSEDES]->(older:Preference {user_id: $user_id})
WHERE NOT coalesce(older.correction, '') IN ['retracted', 'corrected']
  AND (toLower(older.text) CONTAINS toLower(toString($about)) OR toLower(newer.text) CONTAINS toLower(toString($about)))
RETURN older.text AS was, older.valid_at AS since, older.invalid_at AS changed_at, newer.text AS became
ORDER BY changed_at, was, became, since
