// What happened or was planned in a month, given as 2024-03 (by default in every month).
// $month = ""

MATCH (e:Event {user_id: $user_id})
WHERE e.start_at IS NOT NULL
WITH e, left(toString(e.start_at + duration({minutes: coalesce(e.utc_offset, 0)})), 10) AS day
WHERE day STARTS WITH $month
RETURN day, e.status AS status, e.text AS text
ORDER BY day, text, status
