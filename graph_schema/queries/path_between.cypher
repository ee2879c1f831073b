// A shortest chain of relationships, or else of items and messages, between two entities (by default from the owner
// to each other person).
// $first = ""
// $second = ""

MATCH (a:Entity {user_id: $user_id})
WHERE ($first = '' AND a.owner = true)
   OR toLower(a.name) = toLower($first) OR any(alias IN a.aliases WHERE toLower(alias) = toLower($first))
MATCH (b:Entity {user_id: $user_id})
WHERE b.id <> a.id AND (($second = '' AND b.kind = 'person')
   OR toLower(b.name) = toLower($second) OR any(alias IN b.aliases WHERE toLower(alias) = toLower($second)))
OPTIONAL MATCH typed = shortestPath((a)-[:LIVES_IN|COMES_FROM|WORKS_AT|WORKS_AS|STUDIES|STUDIES_AT|RELATIVE_OF
   |PARTNER_OF|FRIEND_OF|COLLEAGUE_OF|KNOWS|HAS_PET|HAS_CONDITION|USES|WORKS_ON|OWNS|MEMBER_OF|DOES|VISITED|LIKES
   |DISLIKES*..3]-(b))
OPTIONAL MATCH loose = shortestPath((a)-[:SUBJECT|ABOUT|MENTIONS|SAID*..6]-(b))
WHERE none(n IN nodes(loose) WHERE coalesce(n.correction, '') IN ['retracted', 'corrected'])
WITH a, b, coalesce(typed, loose) AS path
WHERE path IS NOT NULL
RETURN a.name AS first, b.name AS second, length(path) AS hops, [n IN nodes(path) | coalesce(n.name, n.text)] AS steps,
       [r IN relationships(path) | type(r)] AS via
ORDER BY hops, second, first
