// The people and pets, with their other names, the most present first.

MATCH (e:Entity {user_id: $user_id})
WHERE e.kind IN ['person', 'pet']
RETURN e.name AS name, e.kind AS kind, e.aliases AS aliases, e.owner AS owner, e.mentions AS mentions,
       coalesce(e.messages, 0) AS messages
ORDER BY mentions + messages DESC, name, e.id
