// What happened or was planned in a month such as 2024-03, or in a year (by default ever).
// $month = ""

MATCH (e:Event {user_id: $user_id})
WHERE e.start_at IS NOT NULL AND e.invalid_at IS NULL
WITH e, left(toString(e.start_at + duration({minutes: coalesce(e.utc_offset, 0)})), 10) AS day
WHERE day STARTS WITH toString($month)
RETURN day, e.status AS status, e.text AS text
ORDER BY day, text, status
