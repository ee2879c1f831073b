// The recurring topics, by how many episodes touch them.

MATCH (s:Summary {user_id: $user_id})-[:SUMMARIZES]->(e:Episode)
WHERE s.kind = 'topic'
RETURN s.title AS topic, count(e) AS episodes, min(e.start_at) AS first_at, max(e.end_at) AS last_at
ORDER BY episodes DESC, topic
