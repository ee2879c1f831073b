// Each conversation's size and span, latest first.

MATCH (m:Message)-[:PART_OF]->(e:Episode)-[:PART_OF]->(c:Conversation {user_id: $user_id})
RETURN c.source_id AS conversation, c.title AS title, count(m) AS messages, count(DISTINCT e) AS episodes,
       min(m.at) AS first_at, max(m.at) AS last_at
ORDER BY last_at DESC, conversation
