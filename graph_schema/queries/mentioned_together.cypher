// The pairs of people and things that most often share a message.
// $top = 20

MATCH (a:Entity)<-[:MENTIONS]-(m:Message {user_id: $user_id})-[:MENTIONS]->(b:Entity)
WHERE a.name < b.name
RETURN a.name AS first, b.name AS second, count(DISTINCT m) AS messages
ORDER BY messages DESC, first, second
LIMIT $top
