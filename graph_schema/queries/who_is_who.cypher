// The people and pets, with their other names.

MATCH (e:Entity {user_id: $user_id})
WHERE e.kind IN ['person', 'pet']
RETURN e.name AS name, e.kind AS kind, e.aliases AS aliases, e.owner AS owner, e.mentions AS mentions
ORDER BY mentions DESC, name, e.id
