// What two people both like, do, use or have been to.

MATCH (a:Entity {user_id: $user_id})-[r]->(e:Entity)<-[s]-(b:Entity)
WHERE a.name < b.name AND type(r) = type(s) AND r.invalid_at IS NULL AND s.invalid_at IS NULL
RETURN DISTINCT a.name AS first, b.name AS second, type(r) AS type, e.name AS object
ORDER BY first, second, type, object
