// A shortest chain of facts, events and messages between two people or things. By default it starts
// at the owner and ends at each other person.
// $first = ""
// $second = ""

MATCH (a:Entity {user_id: $user_id})
WHERE ($first = '' AND a.owner = true)
   OR toLower(a.name) = toLower($first) OR any(alias IN a.aliases WHERE toLower(alias) = toLower($first))
MATCH (b:Entity {user_id: $user_id})
WHERE b.id <> a.id AND (($second = '' AND b.kind = 'person')
   OR toLower(b.name) = toLower($second) OR any(alias IN b.aliases WHERE toLower(alias) = toLower($second)))
MATCH path = shortestPath((a)-[:SUBJECT|ABOUT|MENTIONS|SAID*..6]-(b))
RETURN a.name AS first, b.name AS second, length(path) AS hops, [n IN nodes(path) | coalesce(n.name, n.text)] AS steps
ORDER BY hops, second, first
