// The owner's people and pets, with what holds of each.

MATCH (me:Entity {user_id: $user_id, owner: true})-[tie]->(who:Entity)
WHERE tie.role IS NOT NULL AND tie.invalid_at IS NULL
OPTIONAL MATCH (who)-[r]->(e:Entity)
WHERE r.invalid_at IS NULL
RETURN who.name AS name, tie.role AS role, type(r) AS type, e.name AS object
ORDER BY name, role, type, object
