// The messages behind each fact, preference or event whose text holds some words.
// $about = ""

MATCH (item)-[e:EVIDENCE]->(m:Message {user_id: $user_id})
WHERE toLower(item.text) CONTAINS toLower(toString($about))
  AND NOT coalesce(item.correction, '') IN ['retracted', 'corrected']
RETURN labels(item)[0] AS layer, item.text AS text, e.text AS quote, m.speaker AS speaker, m.at AS at,
       m.source_id AS source
ORDER BY text, at, source, layer, quote
