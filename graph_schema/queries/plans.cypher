// Plans that had not ended by a date (by default now).
// $date = null

WITH CASE WHEN $date IS NULL THEN datetime() ELSE datetime($date) END AS moment
MATCH (e:Event {user_id: $user_id})
WHERE e.status = 'planned' AND e.invalid_at IS NULL AND (e.end_at IS NULL OR e.end_at >= moment)
RETURN e.text AS text, e.start_at AS start_at, e.end_at AS end_at, e.recorded_at AS said_at
ORDER BY start_at, text, said_at
