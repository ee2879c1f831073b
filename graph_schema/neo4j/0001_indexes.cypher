// Format 1. hgmem runs this in one transaction when it first opens a database.
// Constraints cover only private properties, so other applications' nodes with the same labels are free of them.

// This index's name records that the migration has run.
CREATE INDEX hgmem_format_1 IF NOT EXISTS FOR (n:User) ON (n._hgmem_format);
CREATE CONSTRAINT hgmem_head IF NOT EXISTS FOR (n:User) REQUIRE n._hgmem_user IS UNIQUE;

CREATE CONSTRAINT hgmem_user_key IF NOT EXISTS FOR (n:User) REQUIRE n._hgmem IS UNIQUE;
CREATE INDEX hgmem_user_put IF NOT EXISTS FOR (n:User) ON (n._hgmem_put);
CREATE INDEX hgmem_user_group IF NOT EXISTS FOR (n:User) ON (n._hgmem_group);
CREATE INDEX hgmem_user_shelf IF NOT EXISTS FOR (n:User) ON (n._hgmem_shelf);
CREATE INDEX hgmem_user_id IF NOT EXISTS FOR (n:User) ON (n.id);
CREATE INDEX hgmem_user_user_id IF NOT EXISTS FOR (n:User) ON (n.user_id);

CREATE CONSTRAINT hgmem_conversation_key IF NOT EXISTS FOR (n:Conversation) REQUIRE n._hgmem IS UNIQUE;
CREATE INDEX hgmem_conversation_put IF NOT EXISTS FOR (n:Conversation) ON (n._hgmem_put);
CREATE INDEX hgmem_conversation_group IF NOT EXISTS FOR (n:Conversation) ON (n._hgmem_group);
CREATE INDEX hgmem_conversation_shelf IF NOT EXISTS FOR (n:Conversation) ON (n._hgmem_shelf);
CREATE INDEX hgmem_conversation_id IF NOT EXISTS FOR (n:Conversation) ON (n.id);
CREATE INDEX hgmem_conversation_user_id IF NOT EXISTS FOR (n:Conversation) ON (n.user_id);

CREATE CONSTRAINT hgmem_message_key IF NOT EXISTS FOR (n:Message) REQUIRE n._hgmem IS UNIQUE;
CREATE INDEX hgmem_message_put IF NOT EXISTS FOR (n:Message) ON (n._hgmem_put);
CREATE INDEX hgmem_message_group IF NOT EXISTS FOR (n:Message) ON (n._hgmem_group);
CREATE INDEX hgmem_message_shelf IF NOT EXISTS FOR (n:Message) ON (n._hgmem_shelf);
CREATE INDEX hgmem_message_id IF NOT EXISTS FOR (n:Message) ON (n.id);
CREATE INDEX hgmem_message_user_id IF NOT EXISTS FOR (n:Message) ON (n.user_id);

CREATE CONSTRAINT hgmem_entity_key IF NOT EXISTS FOR (n:Entity) REQUIRE n._hgmem IS UNIQUE;
CREATE INDEX hgmem_entity_put IF NOT EXISTS FOR (n:Entity) ON (n._hgmem_put);
CREATE INDEX hgmem_entity_group IF NOT EXISTS FOR (n:Entity) ON (n._hgmem_group);
CREATE INDEX hgmem_entity_shelf IF NOT EXISTS FOR (n:Entity) ON (n._hgmem_shelf);
CREATE INDEX hgmem_entity_id IF NOT EXISTS FOR (n:Entity) ON (n.id);
CREATE INDEX hgmem_entity_user_id IF NOT EXISTS FOR (n:Entity) ON (n.user_id);

CREATE CONSTRAINT hgmem_event_key IF NOT EXISTS FOR (n:Event) REQUIRE n._hgmem IS UNIQUE;
CREATE INDEX hgmem_event_put IF NOT EXISTS FOR (n:Event) ON (n._hgmem_put);
CREATE INDEX hgmem_event_group IF NOT EXISTS FOR (n:Event) ON (n._hgmem_group);
CREATE INDEX hgmem_event_shelf IF NOT EXISTS FOR (n:Event) ON (n._hgmem_shelf);
CREATE INDEX hgmem_event_id IF NOT EXISTS FOR (n:Event) ON (n.id);
CREATE INDEX hgmem_event_user_id IF NOT EXISTS FOR (n:Event) ON (n.user_id);

CREATE CONSTRAINT hgmem_fact_key IF NOT EXISTS FOR (n:Fact) REQUIRE n._hgmem IS UNIQUE;
CREATE INDEX hgmem_fact_put IF NOT EXISTS FOR (n:Fact) ON (n._hgmem_put);
CREATE INDEX hgmem_fact_group IF NOT EXISTS FOR (n:Fact) ON (n._hgmem_group);
CREATE INDEX hgmem_fact_shelf IF NOT EXISTS FOR (n:Fact) ON (n._hgmem_shelf);
CREATE INDEX hgmem_fact_id IF NOT EXISTS FOR (n:Fact) ON (n.id);
CREATE INDEX hgmem_fact_user_id IF NOT EXISTS FOR (n:Fact) ON (n.user_id);

CREATE CONSTRAINT hgmem_preference_key IF NOT EXISTS FOR (n:Preference) REQUIRE n._hgmem IS UNIQUE;
CREATE INDEX hgmem_preference_put IF NOT EXISTS FOR (n:Preference) ON (n._hgmem_put);
CREATE INDEX hgmem_preference_group IF NOT EXISTS FOR (n:Preference) ON (n._hgmem_group);
CREATE INDEX hgmem_preference_shelf IF NOT EXISTS FOR (n:Preference) ON (n._hgmem_shelf);
CREATE INDEX hgmem_preference_id IF NOT EXISTS FOR (n:Preference) ON (n.id);
CREATE INDEX hgmem_preference_user_id IF NOT EXISTS FOR (n:Preference) ON (n.user_id);

CREATE CONSTRAINT hgmem_episode_key IF NOT EXISTS FOR (n:Episode) REQUIRE n._hgmem IS UNIQUE;
CREATE INDEX hgmem_episode_put IF NOT EXISTS FOR (n:Episode) ON (n._hgmem_put);
CREATE INDEX hgmem_episode_group IF NOT EXISTS FOR (n:Episode) ON (n._hgmem_group);
CREATE INDEX hgmem_episode_shelf IF NOT EXISTS FOR (n:Episode) ON (n._hgmem_shelf);
CREATE INDEX hgmem_episode_id IF NOT EXISTS FOR (n:Episode) ON (n.id);
CREATE INDEX hgmem_episode_user_id IF NOT EXISTS FOR (n:Episode) ON (n.user_id);

CREATE CONSTRAINT hgmem_summary_key IF NOT EXISTS FOR (n:Summary) REQUIRE n._hgmem IS UNIQUE;
CREATE INDEX hgmem_summary_put IF NOT EXISTS FOR (n:Summary) ON (n._hgmem_put);
CREATE INDEX hgmem_summary_group IF NOT EXISTS FOR (n:Summary) ON (n._hgmem_group);
CREATE INDEX hgmem_summary_shelf IF NOT EXISTS FOR (n:Summary) ON (n._hgmem_shelf);
CREATE INDEX hgmem_summary_id IF NOT EXISTS FOR (n:Summary) ON (n.id);
CREATE INDEX hgmem_summary_user_id IF NOT EXISTS FOR (n:Summary) ON (n.user_id);

CREATE CONSTRAINT hgmem_profile_key IF NOT EXISTS FOR (n:Profile) REQUIRE n._hgmem IS UNIQUE;
CREATE INDEX hgmem_profile_put IF NOT EXISTS FOR (n:Profile) ON (n._hgmem_put);
CREATE INDEX hgmem_profile_group IF NOT EXISTS FOR (n:Profile) ON (n._hgmem_group);
CREATE INDEX hgmem_profile_shelf IF NOT EXISTS FOR (n:Profile) ON (n._hgmem_shelf);
CREATE INDEX hgmem_profile_id IF NOT EXISTS FOR (n:Profile) ON (n.id);
CREATE INDEX hgmem_profile_user_id IF NOT EXISTS FOR (n:Profile) ON (n.user_id);

CREATE CONSTRAINT hgmem_feedback_key IF NOT EXISTS FOR (n:Feedback) REQUIRE n._hgmem IS UNIQUE;
CREATE INDEX hgmem_feedback_put IF NOT EXISTS FOR (n:Feedback) ON (n._hgmem_put);
CREATE INDEX hgmem_feedback_group IF NOT EXISTS FOR (n:Feedback) ON (n._hgmem_group);
CREATE INDEX hgmem_feedback_shelf IF NOT EXISTS FOR (n:Feedback) ON (n._hgmem_shelf);
CREATE INDEX hgmem_feedback_id IF NOT EXISTS FOR (n:Feedback) ON (n.id);
CREATE INDEX hgmem_feedback_user_id IF NOT EXISTS FOR (n:Feedback) ON (n.user_id);

CREATE CONSTRAINT hgmem_forgotten_key IF NOT EXISTS FOR (n:Forgotten) REQUIRE n._hgmem IS UNIQUE;
CREATE INDEX hgmem_forgotten_put IF NOT EXISTS FOR (n:Forgotten) ON (n._hgmem_put);
CREATE INDEX hgmem_forgotten_group IF NOT EXISTS FOR (n:Forgotten) ON (n._hgmem_group);
CREATE INDEX hgmem_forgotten_shelf IF NOT EXISTS FOR (n:Forgotten) ON (n._hgmem_shelf);
CREATE INDEX hgmem_forgotten_id IF NOT EXISTS FOR (n:Forgotten) ON (n.id);
CREATE INDEX hgmem_forgotten_user_id IF NOT EXISTS FOR (n:Forgotten) ON (n.user_id);

// These two serve users' own Cypher. The vector index names no dimension, so it outlives a change of model.
CREATE FULLTEXT INDEX hgmem_text IF NOT EXISTS
FOR (n:Message|Event|Fact|Preference|Episode|Summary|Profile) ON EACH [n.text];
CREATE VECTOR INDEX hgmem_embedding IF NOT EXISTS FOR (n:Message) ON (n.embedding)
OPTIONS {indexConfig: {`vector.similarity_function`: 'cosine', `vector.quantization.enabled`: false}};
