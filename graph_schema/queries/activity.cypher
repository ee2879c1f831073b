// Messages by month and speaker.

MATCH (m:Message {user_id: $user_id})
WHERE m.at IS NOT NULL
RETURN left(toString(m.at), 7) AS month, m.speaker AS speaker, count(m) AS messages
ORDER BY month, speaker
